"""How much memory a training step needs, counted tensor by tensor, so that any device gives the same figure."""

import copy
import weakref
from typing import Any, Protocol, runtime_checkable

import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode

from gnnlab.graph import Batch, Graph
from gnnlab.tasks import infer_task


@runtime_checkable
class _ModelHooks(Protocol):
    """The hooks of `gnnlab.models.Model` that decide what a step computes."""

    def supports_focus(self) -> bool: ...

    def resolve_edge_features(self, graph: Graph) -> None: ...


class _PeakMemoryTracker(TorchDispatchMode):
    """Adds the bytes of each new tensor, and subtracts them when it is freed."""

    def __init__(self) -> None:
        super().__init__()
        self.current_bytes = 0
        self.peak_bytes = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        result = func(*args, **kwargs or {})
        input_pointers = {arg.untyped_storage().data_ptr() for arg in args if _is_dense(arg)}
        outputs = result if isinstance(result, tuple) else (result,)
        for output in filter(_is_dense, outputs):
            storage = output.untyped_storage()
            if storage.data_ptr() not in input_pointers:  # views and in-place results allocate nothing
                self._add_bytes(storage.nbytes())
                weakref.finalize(storage, self._add_bytes, -storage.nbytes())
        return result

    def _add_bytes(self, byte_count: int) -> None:
        self.current_bytes += byte_count
        self.peak_bytes = max(self.peak_bytes, self.current_bytes)


def _is_dense(value: Any) -> bool:
    return isinstance(value, Tensor) and value.layout == torch.strided


def step_megabytes(model: nn.Module, graph: Graph) -> float:
    """The peak of one training step on a graph or a batch: its features, its edges, and all that is computed.

    The model is not changed.
    """
    is_training = graph.train_mask & graph.labelled
    if not bool(is_training.any()):
        raise ValueError("The training set is empty: no labelled row is in train_mask.")
    model = copy.deepcopy(model).to(graph.device).train()
    graph = graph.whole.replace_unchecked()  # with nothing cached
    is_focused = False
    if isinstance(model, _ModelHooks):
        model.resolve_edge_features(graph)
        is_focused = model.supports_focus()
    input_bytes = graph.edge_index.nbytes
    if not (isinstance(graph, Batch) and graph.reads_source_features):  # a batch gathers them during the step
        input_bytes += graph.features.nbytes
    loss = infer_task(graph.source if isinstance(graph, Batch) else graph).loss
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    with _PeakMemoryTracker() as tracker, torch.enable_grad():
        logits = model(graph.focus(is_training)) if is_focused else model(graph)[is_training]
        torch.autograd.grad(loss(logits, graph.y[is_training]), parameters, allow_unused=True)
    return (input_bytes + tracker.peak_bytes) / 1e6
