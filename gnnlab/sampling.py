"""Mini-batches of a large graph: sampled neighbourhoods, and clusters (notebooks 09 and 10).

Batches are built on the CPU, in NumPy, and `torch.manual_seed` fixes them. Each is a `Graph` whose `train_mask`
marks the nodes that its loss reads, and those come first.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import torch

from gnnlab.arguments import validate_integer
from gnnlab.graph import Batch, Graph, Level, NeighborBatch
from gnnlab.operators import adjacency, cache_per_graph, degrees
from gnnlab.partition.parts import group_indices_by_label, to_part_tensor


@dataclass(frozen=True)
class Batches:
    """Batches that are drawn anew in each epoch. `plan_epoch()` lists the nodes that `build_batch` takes for each."""

    count: int
    plan_epoch: Callable[[], list[np.ndarray]]
    build_batch: Callable[[np.ndarray], Graph]

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Graph]:
        return map(self.build_batch, self.plan_epoch())


def neighbor_batches(graph: Graph, fanouts: Sequence[int], batch_size: int) -> Batches:
    """The training nodes in shuffled batches, each with a sample of its neighbourhood.

    Args:
        fanouts: how many neighbours each node draws at each hop, from the batch outward; -1 takes them all. The
            model needs one layer for each.
    """
    _check_fanouts(fanouts)
    batch_size = validate_integer("batch_size", batch_size, minimum=1)
    graph = _get_cpu_graph(graph)
    train_nodes = np.flatnonzero((graph.train_mask & graph.labelled).numpy())
    batch_starts = range(0, len(train_nodes), batch_size)

    def plan_epoch() -> list[np.ndarray]:
        shuffled = create_generator().permutation(train_nodes)
        return [shuffled[start : start + batch_size] for start in batch_starts]

    return Batches(len(batch_starts), plan_epoch, lambda targets: sample_neighbors(graph, targets, fanouts))


def sample_neighbors(graph: Graph, targets: Any, fanouts: Sequence[int]) -> NeighborBatch:
    """One batch, for any distinct target nodes. A node draws once, when first reached, and without replacement.

    A sampled edge's weight is multiplied by (neighbours) / (neighbours drawn), so that weighted sums are unbiased.
    `operators.aggregate` and every operator use these weights.
    """
    _check_fanouts(fanouts)
    graph = _get_cpu_graph(graph)
    incoming = _get_incoming_edges(graph)
    rng = create_generator()
    frontier = torch.as_tensor(targets, device="cpu").numpy().astype(np.int64).reshape(-1)
    if not len(frontier) or frontier.min() < 0 or frontier.max() >= graph.num_nodes:
        raise ValueError(f"targets must be node numbers from 0 to {graph.num_nodes - 1}.")
    batch_index = np.zeros(graph.num_nodes, np.int32)  # 1 + a node's number in the batch, or 0 outside it
    batch_index[frontier] = np.arange(1, len(frontier) + 1)
    node_lists = [frontier]
    hop_sizes = [len(frontier)]
    entry_lists = [frontier[:0]]
    count_lists = [frontier[:0]]
    sender_lists = [frontier[:0]]
    for fanout in fanouts:
        entries, counts = _draw_entries(incoming.starts, frontier, fanout, rng)
        senders = incoming.senders.take(entries)
        frontier = _number_new_nodes(senders, batch_index, hop_sizes[-1])
        node_lists.append(frontier)
        hop_sizes.append(hop_sizes[-1] + len(frontier))
        entry_lists.append(entries)
        count_lists.append(counts)
        sender_lists.append(batch_index.take(senders) - 1)

    nodes = np.concatenate(node_lists)
    drawn_counts = np.concatenate(count_lists)
    drawing_nodes = nodes[: len(drawn_counts)]
    neighbor_counts = incoming.starts[drawing_nodes + 1] - incoming.starts[drawing_nodes]
    corrections = (neighbor_counts / drawn_counts.clip(min=1)).astype(np.float32)
    edges = _BatchEdges(
        senders=np.concatenate(sender_lists),
        receivers=np.repeat(np.arange(len(drawn_counts)), drawn_counts),
        entries=np.concatenate(entry_lists),
        corrections=np.repeat(corrections, drawn_counts),
    )
    source_nodes = torch.from_numpy(nodes)
    return NeighborBatch.from_source(
        graph,
        source_nodes,
        _build_fields(graph, nodes, hop_sizes[0], edges),
        hop_sizes=tuple(hop_sizes),
        source_degrees=incoming.degrees.index_select(0, source_nodes),
    )


def cluster_batches(graph: Graph, parts: Any, parts_per_batch: int = 1) -> Batches:
    """The parts in a new order each epoch, `parts_per_batch` at a time, with all the edges among those."""
    parts_per_batch = validate_integer("parts_per_batch", parts_per_batch, minimum=1)
    graph = _get_cpu_graph(graph)
    incoming = _get_incoming_edges(graph)
    part_nodes = group_indices_by_label(to_part_tensor(graph, parts).numpy())
    is_training = (graph.train_mask & graph.labelled).numpy()
    batch_starts = range(0, len(part_nodes), parts_per_batch)

    # Look-ups are several times faster if each part's nodes and edges are contiguous, so nodes are ranked by part.
    nodes_by_rank = np.concatenate(part_nodes)
    rank_of_node = np.empty(graph.num_nodes, np.int32)
    rank_of_node[nodes_by_rank] = np.arange(graph.num_nodes)
    degree_by_rank = np.diff(incoming.starts)[nodes_by_rank]
    start_by_rank = degree_by_rank.cumsum() - degree_by_rank
    entries_by_rank = _concatenate_ranges(incoming.starts[nodes_by_rank], degree_by_rank)
    sender_ranks = rank_of_node.take(incoming.senders.take(entries_by_rank))

    def plan_epoch() -> list[np.ndarray]:
        shuffled = [part_nodes[part] for part in create_generator().permutation(len(part_nodes))]
        return [np.concatenate(shuffled[start : start + parts_per_batch]) for start in batch_starts]

    def build_batch(nodes: np.ndarray) -> Batch:
        is_target = is_training[nodes]
        nodes = np.concatenate([nodes[is_target], nodes[~is_target]])
        ranks = rank_of_node[nodes]
        edge_counts = degree_by_rank[ranks]
        batch_index = np.zeros(graph.num_nodes, np.int32)  # by rank: 1 + a node's number in the batch, or 0
        batch_index[ranks] = np.arange(1, len(nodes) + 1)
        senders = batch_index.take(sender_ranks.take(_concatenate_ranges(start_by_rank[ranks], edge_counts)))
        inner_edges = np.flatnonzero(senders > 0)
        receivers = np.repeat(np.arange(len(nodes), dtype=np.int32), edge_counts)
        entries = None
        if incoming.edge_ids is not None:
            entries = _concatenate_ranges(incoming.starts[nodes], edge_counts).take(inner_edges)
        edges = _BatchEdges(senders.take(inner_edges) - 1, receivers.take(inner_edges), entries)
        fields = _build_fields(graph, nodes, int(is_target.sum()), edges)
        return Batch.from_source(graph, torch.from_numpy(nodes), fields)

    return Batches(len(batch_starts), plan_epoch, build_batch)


def create_generator() -> np.random.Generator:
    """A NumPy generator that is seeded from torch's, so that `torch.manual_seed` fixes it."""
    return np.random.default_rng(int(torch.randint(2**62, (), device="cpu")))


class _IncomingEdges(NamedTuple):
    """The edges sorted by receiver. Node i receives the entries `starts[i]` to `starts[i + 1]`."""

    starts: np.ndarray
    senders: np.ndarray
    degrees: torch.Tensor
    edge_ids: torch.Tensor | None  # the column of edge_index of each entry, if edges have weights or features
    node_ids: np.ndarray | None  # if nodes have names


class _BatchEdges(NamedTuple):
    senders: np.ndarray  # node numbers in the batch
    receivers: np.ndarray
    entries: np.ndarray | None  # of `_IncomingEdges`, if edges have weights or features
    corrections: np.ndarray | None = None  # factors for the weights


@cache_per_graph
def _get_incoming_edges(graph: Graph) -> _IncomingEdges:
    starts, senders = adjacency(graph).to_adjacency_lists()
    edge_ids = None
    if graph.edge_weight is not None or graph.edge_attr is not None:
        edge_ids = graph.edge_index[1].argsort(stable=True)
    node_ids = None
    if not isinstance(graph.node_ids, range) or graph.node_ids != range(graph.num_nodes):
        node_ids = np.fromiter(graph.node_ids, object)
    return _IncomingEdges(starts.astype(np.int64), senders, degrees(graph), edge_ids, node_ids)


def _draw_entries(
    starts: np.ndarray, nodes: np.ndarray, fanout: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Up to `fanout` different entries from each node's row, and how many each node drew."""
    row_starts = starts[nodes]
    row_lengths = starts[nodes + 1] - row_starts
    counts = row_lengths if fanout < 0 else np.minimum(row_lengths, fanout)
    entries = _concatenate_ranges(row_starts, counts)
    long_rows = np.flatnonzero(row_lengths > counts)
    if len(long_rows):  # Floyd's algorithm, for all these rows at once
        draw_numbers = np.arange(fanout)[:, None]
        upper_bounds = (row_lengths[long_rows] - fanout + draw_numbers).astype(np.int32)  # (fanout, rows)
        draws = (rng.random(upper_bounds.shape) * (upper_bounds + 1)).astype(np.int32)  # uniform on 0 … upper bound
        for j in range(1, fanout):  # a repeated draw becomes its upper bound, which no earlier draw can equal
            np.copyto(draws[j], upper_bounds[j], where=(draws[:j] == draws[j]).any(axis=0))
        output_starts = counts.cumsum() - counts
        entries[output_starts[long_rows] + draw_numbers] = row_starts[long_rows] + draws
    return entries, counts


def _concatenate_ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """starts[0], starts[0] + 1, … for lengths[0] numbers, then the same from starts[1], and so on."""
    numbers = np.repeat(starts - (lengths.cumsum() - lengths), lengths)
    numbers += np.arange(len(numbers))
    return numbers


def _number_new_nodes(nodes: np.ndarray, batch_index: np.ndarray, batch_size: int) -> np.ndarray:
    """Enter the nodes that are not yet in `batch_index`, and return them without repeats."""
    new_nodes = nodes.compress(batch_index.take(nodes) == 0).astype(np.int64)
    positions = np.arange(len(new_nodes), dtype=np.int32)
    batch_index[new_nodes] = positions  # of several writes to one index, exactly one remains
    new_nodes = new_nodes.compress(batch_index.take(new_nodes) == positions)
    batch_index[new_nodes] = np.arange(batch_size + 1, batch_size + 1 + len(new_nodes), dtype=np.int32)
    return new_nodes


def _build_fields(graph: Graph, nodes: np.ndarray, target_count: int, edges: _BatchEdges) -> dict[str, Any]:
    """The fields in which a batch of these nodes and edges differs from its source."""
    incoming = _get_incoming_edges(graph)
    rows = torch.from_numpy(nodes)
    edge_weight = None if edges.corrections is None else torch.from_numpy(edges.corrections)
    edge_attr = None
    if incoming.edge_ids is not None:
        edge_ids = incoming.edge_ids[torch.from_numpy(edges.entries)]
        if graph.edge_attr is not None:
            edge_attr = graph.edge_attr[edge_ids]
        if graph.edge_weight is not None:
            edge_weight = graph.edge_weight[edge_ids] * (1 if edge_weight is None else edge_weight)
    return {
        "edge_index": torch.from_numpy(np.stack([edges.senders, edges.receivers], dtype=np.int64)),
        "edge_weight": edge_weight,
        "edge_attr": edge_attr,
        "num_nodes": len(nodes),
        "node_ids": nodes if incoming.node_ids is None else incoming.node_ids[nodes],
        "pos": None if graph.pos is None else graph.pos[rows],
        "y": graph.y.index_select(0, rows),
        "class_names": graph.class_names,
        "train_mask": torch.arange(len(nodes), device="cpu") < target_count,
        "val_mask": None,
        "test_mask": None,
        "groups": None,
        "split": "a batch",
    }


def _get_cpu_graph(graph: Graph) -> Graph:
    if graph.level is Level.GRAPH:
        raise ValueError(f"{graph.name} is a set of graphs. Batch it with batching.graph_batches.")
    if graph.level is Level.PAIR:
        raise ValueError(f"{graph.name} is a link prediction task, which trains on the full graph. Omit batches.")
    return graph.whole.to("cpu")


def _check_fanouts(fanouts: Sequence[int]) -> None:
    is_integer_list = np.ndim(fanouts) == 1 and all(isinstance(fanout, Integral) for fanout in fanouts)
    if not is_integer_list or any(fanout < 1 and fanout != -1 for fanout in fanouts):
        raise ValueError(
            f"fanouts must list a number above 0 (or -1 for all) for each hop, such as [10, 25], got {fanouts}."
        )
