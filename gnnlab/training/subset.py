"""The labelled rows under one mask, and the cheapest way to get a model's outputs for them."""

from collections.abc import Callable

from torch import Tensor

from gnnlab.batching import select_graphs
from gnnlab.graph import Graph, Level


class Subset:
    def __init__(self, graph: Graph, mask: Tensor, use_focus: bool) -> None:
        mask = mask & graph.labelled
        self.y = graph.y[mask]
        self.graph = graph
        self.rows: Tensor | None = mask.nonzero()[:, 0]  # of the model's output, or None for all
        if graph.level is Level.GRAPH:
            if 0 < len(self.y) < len(mask):
                self.graph = select_graphs(graph, self.rows)
            self.rows = None
        elif use_focus:
            self.graph = graph.focus(mask)
            self.rows = None

    def __len__(self) -> int:
        return self.y.shape[0]

    def compute_outputs(self, model: Callable[[Graph], Tensor]) -> tuple[Tensor, Tensor]:
        """Everything that the model returns, and the subset's rows of it."""
        output = model(self.graph)
        check_output(output, self.graph, len(self) if self.rows is None else len(self.graph.y))
        if self.rows is None:
            return output, output
        return output, output.index_select(0, self.rows)


def check_output(output: object, graph: Graph, row_count: int) -> None:
    if isinstance(output, Tensor) and output.dim() == 2 and output.shape[0] == row_count:
        return
    found = f"shape {tuple(output.shape)}" if isinstance(output, Tensor) else f"a {type(output).__name__}"
    advice = {
        Level.NODE: "",
        Level.GRAPH: " Pool the node rows, for example with batching.mean_pool(graph, H).",
        Level.PAIR: " Wrap the model in models.LinkPredictor.",
    }
    raise ValueError(
        f"model(graph) must give a row for each of {row_count} {graph.level}s, but gave {found}.{advice[graph.level]}"
    )
