"""The fields of a graph. `Graph` adds what models and other libraries need to read them."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from enum import StrEnum
from typing import Any, Self

import torch
from torch import Tensor

from gnnlab.graph import validation
from gnnlab.graph.cache import Cache
from gnnlab.graph.columns import Column
from gnnlab.sparse import Matrix, SparseMatrix, choose_storage

# A set of graphs without features gets a one-hot code of each node's degree. Each bin starts at one of these.
DEGREE_BINS = (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16, 24, 32, 64, 128)

# The fields that describe another field, and are reset when `replace` changes it.
_DEPENDENT_FIELDS: dict[str, dict[str, Any]] = {
    "x": {"about": "", "notes": None, "columns": None},
    "edge_index": {"about": "", "notes": None},
    "edge_attr": {"edge_columns": None},
    **{name: {"split": ""} for name in validation.MASKS},
}


class Level(StrEnum):
    """What one row of `y`, of the masks and of a model's output stands for."""

    NODE = "node"
    GRAPH = "graph"
    PAIR = "pair"


class GraphData:
    """Nodes, edges and what is known about them. Immutable: `replace` gives a changed copy.

    Args:
        edge_index: (2, E) node numbers. Row 0 sends, row 1 receives; an undirected edge is two columns.
            Or a SciPy adjacency matrix, in which entry [i, j] is the weight of the edge i → j, as in networkx.
        x: (N, C) features, dense or sparse. Without them each node gets a one-hot code: of its number (X = I),
            or in a set of graphs of its degree.
        y: (N,) class numbers, -1 where there is no label; or (N, T) targets, NaN where one is missing.
        num_nodes: N. Needed only where no other argument shows it and the last nodes have no edges.
        edge_weight: (E,) weights; 1 without them.
        edge_attr: (E, P) edge features.
        train_mask, val_mask, test_mask: (N,) booleans; all False without them.
        node_ids, class_names: the user's names for nodes and for classes or targets; their numbers without them.
        columns, edge_columns: a `Column`, or just a name, for each column of `x` and of `edge_attr`.
        graph_index: (N,) for a set of graphs, such as molecules, the graph of each node: 0, 0, …, 1, 1, ….
            `y` and the masks then have one row a graph, and `graph_ids` names the graphs.
        pairs: (2, R) for link prediction, pairs of node numbers. `y` and the masks then have one row a pair.
        groups: a whole number for each row of `y`. A drawn split keeps the rows of one group together.
        pos: (N, 2) where to draw each node.
        name, about, split, notes: text for the summary card. `notes` is {heading: text}.
    """

    edge_index: Tensor
    y: Tensor
    num_nodes: int
    edge_weight: Tensor | None
    edge_attr: Tensor | None
    train_mask: Tensor
    val_mask: Tensor
    test_mask: Tensor
    node_ids: Sequence[Hashable]
    class_names: Sequence[Hashable]
    columns: tuple[Column, ...] | None
    edge_columns: tuple[Column, ...] | None
    graph_index: Tensor | None
    graph_ids: Sequence[Hashable]
    pairs: Tensor | None
    groups: Tensor | None
    pos: Tensor | None
    name: str
    about: str
    split: str
    notes: Mapping[str, str]
    _fields: dict[str, Any]  # the constructor's arguments, validated
    _cache: Cache

    def __init__(
        self,
        edge_index: Any,
        x: Any = None,
        y: Any = None,
        *,
        num_nodes: int | None = None,
        edge_weight: Any = None,
        edge_attr: Any = None,
        train_mask: Any = None,
        val_mask: Any = None,
        test_mask: Any = None,
        node_ids: Sequence[Hashable] | None = None,
        class_names: Sequence[Hashable] | None = None,
        columns: Sequence[Hashable] | None = None,
        edge_columns: Sequence[Hashable] | None = None,
        graph_index: Any = None,
        graph_ids: Sequence[Hashable] | None = None,
        pairs: Any = None,
        groups: Any = None,
        pos: Any = None,
        name: str = "Graph",
        about: str = "",
        split: str = "",
        notes: Mapping[str, str] | None = None,
    ) -> None:
        arguments = {key: value for key, value in locals().items() if key != "self"}
        with torch.inference_mode(False):
            self._set_fields(validation.validate_fields(arguments))

    def _set_fields(self, fields: dict[str, Any]) -> None:
        with torch.inference_mode(False):
            attributes = validation.fill_defaults(fields)
        cache = Cache(attributes)
        del attributes["x"]  # a property
        vars(self).update(attributes, _fields=fields, _cache=cache)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A Graph is immutable. Use `graph = graph.replace({name}=...)`.")

    def __getstate__(self) -> dict[str, Any]:
        """Copies and pickles omit the cache."""
        return {name: value for name, value in vars(self).items() if name != "_cache"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._set_fields(state["_fields"])

    def _merge_fields(self, changes: dict[str, Any]) -> dict[str, Any]:
        fields = dict(self._fields)
        for name in changes:
            fields |= _DEPENDENT_FIELDS.get(name, {})
        return fields | changes

    def replace(self, **changes: Any) -> Self:
        """A new graph with some of the constructor's arguments changed."""
        return type(self)(**self._merge_fields(changes))

    def replace_unchecked(self, **changes: Any) -> Self:
        """A copy with an empty cache, and with changes that are known to be valid."""
        graph = object.__new__(type(self))
        graph.__setstate__(vars(self) | {"_fields": self._fields | changes})
        return graph

    def to(self, device: str | torch.device) -> Self:
        """The graph on another device. The copy is cached, and with it the operators built there."""
        device = torch.empty(0, device=device).device  # "cuda" becomes "cuda:0"
        if device == self.device:
            return self

        def build() -> Any:
            arrays = {name: value.to(device) for name, value in self._fields.items() if isinstance(value, Matrix)}
            return self.replace_unchecked(**arrays)

        return self.cached(device, build)

    def cached[T](self, key: Hashable, build: Callable[[], T]) -> T:
        """`build()`, computed once for this graph and key."""
        return self._cache.get_or_build(key, build)

    @property
    def device(self) -> torch.device:
        return self.edge_index.device

    @property
    def level(self) -> Level:
        if self.pairs is not None:
            return Level.PAIR
        return Level.NODE if self.graph_index is None else Level.GRAPH

    @property
    def num_edges(self) -> int:
        """The number of columns of `edge_index`, in which an undirected edge counts twice."""
        return self.edge_index.shape[1]

    @property
    def num_features(self) -> int:
        if self._fields["x"] is not None:
            return self._fields["x"].shape[1]
        return self.num_nodes if self.graph_index is None else len(DEGREE_BINS)

    @property
    def num_classes(self) -> int:
        """The number of classes, or of targets: how many outputs a model needs."""
        return len(self.class_names)

    @property
    def num_edge_features(self) -> int:
        return 0 if self.edge_attr is None else self.edge_attr.shape[1]

    @property
    def num_graphs(self) -> int:
        return len(self.graph_ids)

    @property
    def labelled(self) -> Tensor:
        """Which rows of `y` hold a label, or at least one target."""
        if self.y.dim() == 1:
            return self.y >= 0
        return ~self.y.isnan().all(1)

    @property
    def has_features(self) -> bool:
        return self._fields["x"] is not None

    @property
    def features(self) -> Matrix:
        """The features in the form that is cheapest to multiply: sparse where nearly all are zero."""
        return self.cached("features", self._build_features)

    def _build_features(self) -> Matrix:
        x = self._fields["x"]
        if x is None and self.graph_index is None:
            return SparseMatrix.identity(self.num_nodes, self.device)
        if x is None:
            in_degrees = self.edge_index[1].bincount(minlength=self.num_nodes)
            bins = torch.bucketize(in_degrees, in_degrees.new_tensor(DEGREE_BINS), right=True) - 1
            return torch.eye(len(DEGREE_BINS), device=self.device)[bins]
        return choose_storage(x) if isinstance(x, Tensor) else x

    @property
    def x(self) -> Tensor:
        """The features as an ordinary (N, C) tensor, built on first use."""
        if isinstance(self._fields["x"], Tensor):
            return self._fields["x"]

        def build() -> Tensor:
            x = self.features.to_dense()
            self._cache.watch_tensor("x", x)
            return x

        return self.cached("x", build)
