"""Let a plain `nn.Module` stand where a `Model` is expected."""

from weakref import WeakKeyDictionary

from torch import Tensor, nn

from gnnlab.graph import Graph
from gnnlab.models import Model
from gnnlab.models.schema import Schema

# The columns and classes that each module was trained on. Its state_dict has no entry for them.
_SCHEMAS: WeakKeyDictionary[nn.Module, Schema] = WeakKeyDictionary()


class PlainModule(Model):
    """A module that is given whole, unscaled graphs. It may have its own version of the five training hooks."""

    is_layered = False

    def __init__(self, module: nn.Module) -> None:
        super().__init__(scale_features=False)
        self.module = module
        for name in ("epochs", "full_batch"):
            setattr(self, name, getattr(module, name, getattr(Model, name)))
        self.schema = _SCHEMAS.get(module, self.schema)
        for name in ("optimizer", "penalty"):
            if callable(hook := getattr(module, name, None)):
                vars(self)[name] = hook

    def forward(self, graph: Graph) -> Tensor:
        return self.module(graph)

    def prepare_for(self, graph: Graph) -> None:
        self.schema = Schema(edges=self.schema.edges)  # the module may accept any columns and classes in a new training
        super().prepare_for(graph)
        if callable(hook := getattr(self.module, "prepare_for", None)):
            hook(graph)

    def set_schema(self, schema: Schema) -> None:
        self.schema = _SCHEMAS[self.module] = schema


def wrap_module(module: nn.Module, call: str) -> Model:
    """The module as a `Model`. `call` is the function's signature, for the error message."""
    if not isinstance(module, nn.Module):
        raise TypeError(f"The call is {call}, but the model is a {type(module).__name__}.")
    if next(module.parameters(), None) is None:
        raise ValueError("The model has no parameters. Wrap its weights in nn.Parameter.")
    if isinstance(module, Model):
        return module
    return PlainModule(module).train(module.training)
