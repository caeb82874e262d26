"""`Graph`, and the focused view on which a model computes only some rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from torch import Tensor

from gnnlab.graph import card, networkx, pyg
from gnnlab.graph.cache import Cache
from gnnlab.graph.data import GraphData
from gnnlab.sparse import Matrix, SparseMatrix, take_rows
from gnnlab.sparse.blocks import cut_blocks

if TYPE_CHECKING:
    import networkx as nx

type Operator = Callable[[Graph], SparseMatrix]
type FeatureTransform = Callable[[Graph], Matrix]  # hashable, since its result is cached


class Graph(GraphData):
    __doc__ = GraphData.__doc__

    @property
    def whole(self) -> Graph:
        """The graph that this one is a `focus` of, or else itself."""
        return self

    @property
    def targets(self) -> Tensor | None:
        """The numbers of the output rows that are needed, or None for all."""
        return None

    def focus(self, mask: Tensor) -> FocusedGraph:
        """A view of the same graph, on which a model computes only the rows of this mask."""
        return FocusedGraph(self.whole, mask.nonzero()[:, 0])

    def get_features(self, transform: FeatureTransform | None = None) -> Matrix:
        """`features`, or the cached result of `transform(graph)`."""
        if transform is None:
            return self.features
        return self.cached(transform, lambda: transform(self))

    def unroll(
        self, operator: Operator, hops: int, transform: FeatureTransform | None = None
    ) -> tuple[Matrix, list[SparseMatrix]]:
        """What a model that propagates `hops` times reads: its input rows and one matrix for each hop."""
        matrices = [operator(self)] * hops if hops else []
        return self.get_features(transform), matrices

    def cut_receptive_field(
        self, targets: Tensor, operator: Operator, hops: int, transform: FeatureTransform | None
    ) -> tuple[Matrix, list[SparseMatrix]]:
        """`unroll`, with only the rows that the outputs at `targets` depend on."""
        if hops == 0:
            return take_rows(self.get_features(transform), targets), []
        nodes, blocks = cut_blocks(operator(self), targets, hops)
        return take_rows(self.get_features(transform), nodes), blocks

    @staticmethod
    def from_networkx(G: nx.Graph | Iterable[nx.Graph], label: str | None = None, **options: Any) -> Graph:
        """Convert a networkx graph, or a list of them. `gnnlab.graph.networkx.from_networkx` lists the options."""
        return networkx.from_networkx(Graph, G, label, **options)

    def to_networkx(self) -> nx.Graph:
        return networkx.to_networkx(self)

    @staticmethod
    def from_pyg(data: Any, split: int = 0) -> Graph:
        """Convert PyG's `Data`, `Batch` or data set. `gnnlab.graph.pyg.from_pyg` gives the details."""
        return pyg.from_pyg(Graph, data, split)

    def to_pyg(self) -> Any:
        return pyg.to_pyg(self)

    def __repr__(self) -> str:
        return card.format_text(self)

    def _repr_html_(self) -> str:
        return card.format_html(self)


class FocusedGraph(Graph):
    """A graph and the output rows that are needed. Its fields and operators are those of the whole graph."""

    _whole: Graph
    _targets: Tensor

    def __init__(self, whole: Graph, targets: Tensor) -> None:
        vars(self).update(vars(whole), _whole=whole, _targets=targets, _cache=Cache(whole._fields))

    @property
    def whole(self) -> Graph:
        return self._whole

    @property
    def targets(self) -> Tensor:
        return self._targets

    @property
    def has_features(self) -> bool:
        return self.whole.has_features

    @property
    def num_features(self) -> int:
        return self.whole.num_features

    @property
    def features(self) -> Matrix:
        return self.whole.features

    def get_features(self, transform: FeatureTransform | None = None) -> Matrix:
        return self.whole.get_features(transform)

    def unroll(
        self, operator: Operator, hops: int, transform: FeatureTransform | None = None
    ) -> tuple[Matrix, list[SparseMatrix]]:
        key = (operator, hops, transform)
        return self.cached(key, lambda: self.whole.cut_receptive_field(self.targets, operator, hops, transform))

    def replace(self, **changes: Any) -> Any:
        """A changed copy of the whole graph."""
        return self.whole.replace(**changes)

    def to(self, device: Any) -> FocusedGraph:
        whole = self.whole.to(device)
        if whole is self.whole:
            return self
        return FocusedGraph(whole, self.targets.to(device))
