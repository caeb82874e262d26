"""The mini-batches that `gnnlab.sampling` cuts from a large graph."""

from typing import Any, Self

from torch import Tensor

from gnnlab.graph.graph import FeatureTransform, Graph, Operator
from gnnlab.sparse import Matrix, SparseMatrix, take_rows
from gnnlab.sparse.blocks import cut_corner_blocks


class Batch(Graph):
    """Some nodes of a `source` graph, with the edges among them. The nodes that the loss reads come first.

    Node i is node `source_nodes[i]` of the source, which `to` does not move. Features are gathered on first use.
    """

    source: Graph
    source_nodes: Tensor

    @classmethod
    def from_source(cls, source: Graph, source_nodes: Tensor, fields: dict[str, Any], **attributes: Any) -> Self:
        """A batch with these valid fields. The others, such as `class_names`, are the source's."""
        batch = object.__new__(cls)
        state = {"source": source, "source_nodes": source_nodes, "_fields": source._fields | fields | {"x": None}}
        batch.__setstate__(state | attributes)
        return batch

    @classmethod
    def from_subgraph(cls, source: Graph, source_nodes: Tensor, subgraph: Graph) -> Self:
        """The subgraph of these nodes, as a batch that reads the source's features."""
        return cls.from_source(source, source_nodes, subgraph._fields)

    @property
    def reads_source_features(self) -> bool:
        """False once `replace` has given the batch features of its own."""
        return self._fields["x"] is None

    @property
    def has_features(self) -> bool:
        return True

    @property
    def num_features(self) -> int:
        return self.source.num_features if self.reads_source_features else super().num_features

    def _build_features(self) -> Matrix:
        return self._gather_features(None) if self.reads_source_features else super()._build_features()

    def get_features(self, transform: FeatureTransform | None = None) -> Matrix:
        if transform is None or not self.reads_source_features:
            return super().get_features(transform)
        return self.cached(transform, lambda: self._gather_features(transform))

    def _gather_features(self, transform: FeatureTransform | None) -> Matrix:
        return take_rows(self.source.get_features(transform), self.source_nodes).to(self.device)

    def replace(self, **changes: Any) -> Any:
        """A changed batch. With other edges it is no longer a sample of its source, but a plain `Graph`."""
        graph = Graph(**self._merge_fields(changes) | {"x": changes.get("x", self.features)})
        if "edge_index" in changes:
            return graph
        x = graph._fields["x"] if "x" in changes else self._fields["x"]
        return self.replace_unchecked(**graph._fields | {"x": x})

    def get_hop_sizes(self, target_count: int, hops: int) -> tuple[int, ...]:
        """For k = 0 … hops, a number of leading nodes that should include all within k hops of the targets."""
        return (target_count, *[self.num_nodes] * hops)

    def cut_receptive_field(
        self, targets: Tensor, operator: Operator, hops: int, transform: FeatureTransform | None
    ) -> tuple[Matrix, list[SparseMatrix]]:
        hop_sizes = self.get_hop_sizes(len(targets), hops)
        targets_come_first = len(targets) > 0 and int(targets[-1]) == len(targets) - 1
        if hops and targets_come_first and (blocks := cut_corner_blocks(operator(self), hop_sizes)):
            return self.get_features(transform), blocks
        return super().cut_receptive_field(targets, operator, hops, transform)


class NeighborBatch(Batch):
    """Target nodes and a sample of their neighbourhoods. `edge_weight` makes sums over the sampled edges unbiased."""

    hop_sizes: tuple[int, ...]  # how many nodes, which come first, lie within 0, 1, 2, … hops of the targets
    source_degrees: Tensor  # each node's degree in the source

    def _check_depth(self, hops: int) -> None:
        fanout_count = len(self.hop_sizes) - 1
        if hops not in (0, fanout_count):
            raise ValueError(
                f"The batch was sampled with {fanout_count} fan-outs, but the model's depth is {hops} hops. "
                "Give one fan-out for each hop."
            )

    def unroll(
        self, operator: Operator, hops: int, transform: FeatureTransform | None = None
    ) -> tuple[Matrix, list[SparseMatrix]]:
        self._check_depth(hops)
        return super().unroll(operator, hops, transform)

    def get_hop_sizes(self, target_count: int, hops: int) -> tuple[int, ...]:
        self._check_depth(hops)
        if target_count == self.hop_sizes[0]:
            return self.hop_sizes
        return super().get_hop_sizes(target_count, hops)
