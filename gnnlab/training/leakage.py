"""Refuse to train on rows that are held out for validation or testing."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import combinations
from weakref import WeakSet

import torch

from gnnlab.graph import MASKS, Batch, Graph, Level


def check_disjoint_masks(graph: Graph) -> None:
    for first, second in combinations(MASKS, 2):
        overlap_count = int((getattr(graph, first) & getattr(graph, second) & graph.labelled).sum())
        if overlap_count:
            raise ValueError(
                f"{first} and {second} overlap in {overlap_count} {graph.level}s, which would inflate the score. "
                f"Make them disjoint, or drop one with graph.replace({second}=None)."
            )


class BatchChecker:
    """Checks that batches were made from a graph with the same split. Each source graph is checked once."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.checked_sources: WeakSet[Graph] = WeakSet([graph])

    def check_batch(self, batch: Graph) -> None:
        if not isinstance(batch, Graph):
            raise TypeError(f"batches must yield Graph objects, got a {type(batch).__name__}.")
        source = batch.source if isinstance(batch, Batch) else batch
        if source in self.checked_sources:
            return
        if leaked_count := _count_leaked_rows(source, self.graph):
            raise ValueError(
                f"The batches train on {leaked_count} {source.level}s that the graph holds out for validation or "
                "testing, so they come from another split. Make them from the graph that is passed to fit."
            )
        self.checked_sources.add(source)


def _count_leaked_rows(source: Graph, graph: Graph) -> int:
    """How many training rows of `source` are held-out rows of `graph`, if both hold the same data."""
    if source.level is not graph.level or source.y.shape[1:] != graph.y.shape[1:] or graph.level is Level.PAIR:
        return 0
    is_training = (source.train_mask & source.labelled).cpu()
    is_held_out = ((graph.val_mask | graph.test_mask) & graph.labelled).cpu()
    has_same_shape = source.y.shape == graph.y.shape and source.edge_index.shape == graph.edge_index.shape
    if has_same_shape and torch.equal(source.edge_index.cpu(), graph.edge_index.cpu()):
        source_rows = graph_rows = torch.arange(len(graph.y), device="cpu")
    else:  # one may be a part of the other, which keeps the ids
        source_rows, graph_rows = _match_ids(source, graph)
    both_labelled = source.labelled.cpu()[source_rows] & graph.labelled.cpu()[graph_rows]
    source_labels = source.y.cpu()[source_rows[both_labelled]].nan_to_num()
    graph_labels = graph.y.cpu()[graph_rows[both_labelled]].nan_to_num()
    if not torch.equal(source_labels, graph_labels):
        return 0  # unrelated graphs whose ids coincide
    return int((is_training[source_rows] & is_held_out[graph_rows]).sum())


def _match_ids(source: Graph, graph: Graph) -> torch.Tensor:
    """(2, matches): the rows of `source` and of `graph` that have the same id, where that id is unique."""
    source_ids = _get_row_ids(source)
    matches = []
    if not (isinstance(source_ids, range) and isinstance(_get_row_ids(graph), range)):
        row_by_id = graph.cached(_index_unique_ids, lambda: _index_unique_ids(_get_row_ids(graph)))
        matches = [(row, row_by_id[name]) for row, name in enumerate(source_ids) if name in row_by_id]
    return torch.tensor(matches, dtype=torch.long, device="cpu").reshape(-1, 2).T


def _index_unique_ids(ids: Sequence[Hashable]) -> dict[Hashable, int]:
    counts = Counter(ids)
    return {name: row for row, name in enumerate(ids) if counts[name] == 1}


def _get_row_ids(graph: Graph) -> Sequence[Hashable]:
    return graph.graph_ids if graph.level is Level.GRAPH else graph.node_ids
