"""The stages of a model whose equations are unknown, from its modules and parameters."""

from torch import Tensor, nn

from gnnlab.graph import Graph
from gnnlab.models import Model
from gnnlab.viz.architecture.stages import Kind, Operation, Sizes, Stage, Value, format_shape, group_layers
from gnnlab.viz.model_access import evaluation_mode
from gnnlab.viz.typesetting import escape_markup

MAX_OPERATIONS = 4  # in one stage
UNKNOWN_SIZE = "?"


def describe_module(model: nn.Module, graph: Graph | None, sizes: Sizes) -> list[Stage]:
    """Return a stage for each layer of a `Model` with the default forward pass, and otherwise one for `forward`."""
    feature_count: int | str = "C" if graph is None else graph.num_features
    class_count: int | str = UNKNOWN_SIZE
    if isinstance(model, Model):
        feature_count = model.schema.nodes.width or feature_count
        class_count = UNKNOWN_SIZE if model.offset is None else len(model.offset)
    features = Value("X", format_shape(sizes.nodes, feature_count))
    output = Value("Y", format_shape(sizes.nodes, class_count))
    if graph is not None:
        graph = graph.to(next(model.parameters(), graph.edge_index).device)
        with evaluation_mode(model):
            output = Value("Y", format_shape(*model(graph).shape))
    if _has_default_forward(model):
        assert isinstance(model, Model)
        return _describe_layers(model, graph, sizes, features, output)
    members = [_describe_member(name, member) for name, member in _list_members(model)]
    if len(members) > MAX_OPERATIONS:
        remainder = Operation(Kind.LEARNED, "…", f"{len(members) - MAX_OPERATIONS + 1} more", "")
        members = [*members[: MAX_OPERATIONS - 1], remainder]
    members = members or [Operation(Kind.FIXED, "forward", "", "")]
    return [Stage("Forward pass", "Y = forward(graph)", features, members, output, is_ordered=False)]


def _has_default_forward(model: nn.Module) -> bool:
    if not isinstance(model, Model) or not hasattr(model, "layers"):
        return False
    hooks = ("forward", "states", "read_out", "count_layers")
    return all(getattr(type(model), hook) is getattr(Model, hook) for hook in hooks)


def _describe_layers(model: Model, graph: Graph | None, sizes: Sizes, features: Value, output: Value) -> list[Stage]:
    shapes = [format_shape(sizes.nodes, UNKNOWN_SIZE)] * (len(model.layers) - 1) + [output.shape]
    if graph is not None:
        with evaluation_mode(model):
            shapes = [format_shape(*state.shape) for state in model.states(graph)]
    shapes = [features.shape, *shapes]
    stages = []
    for symbols in group_layers(list(model.layers)):
        index = symbols.layer_index
        operation = _describe_member(f"layers[{'ℓ' if symbols.loop else index}]", model.layers[index])
        operands = f"{symbols.input}, A" if model.hops_per_layer else symbols.input
        equation = f"{symbols.output} = {escape_markup('apply_layer')}({operands})"
        layer_input = Value(symbols.input, shapes[index])
        layer_output = Value(symbols.output, shapes[index + 1])
        stages.append(Stage(symbols.title, equation, layer_input, [operation], layer_output, loop=symbols.loop))
    if sizes.graphs is not None:
        pool = Operation(Kind.GRAPH, "Pool each graph", "", output.shape)
        stages.append(Stage("Readout", "", stages[-1].output, [pool], output))
    return stages


def _list_members(model: nn.Module) -> list[tuple[str, nn.Module | Tensor]]:
    """Return the model's own parameters, and its submodules that have any."""
    children = [(name, child) for name, child in model.named_children() if list(child.parameters())]
    return [*model.named_parameters(recurse=False), *children]


def _describe_member(name: str, member: nn.Module | Tensor) -> Operation:
    """Return a box with the member's type, and the shape of its largest parameter."""
    if isinstance(member, Tensor):
        return Operation(Kind.LEARNED, name, "Parameter", format_shape(*member.shape))
    type_name = escape_markup(type(member).__name__)
    parameters = dict(member.named_parameters())
    if not parameters:
        return Operation(Kind.FIXED, name, type_name, "")
    largest_name = max(parameters, key=lambda key: parameters[key].numel())
    largest = f"{escape_markup(largest_name)}: {format_shape(*parameters[largest_name].shape)}"
    parameter_count = sum(parameter.numel() for parameter in parameters.values())
    return Operation(Kind.LEARNED, name, type_name, f"{parameter_count:,} parameters", largest)
