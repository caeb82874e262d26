"""Draw the three masks of a split. `gnnlab.splits` builds its public functions on these."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from gnnlab.graph.data import GraphData, Level
from gnnlab.graph.validation import MASKS


def shuffle_labelled_rows(graph: GraphData, seed: int) -> np.ndarray:
    """The labelled rows in random order. Of the rows in one of `graph.groups`, only the first is listed."""
    if graph.level is Level.PAIR:
        raise ValueError("The pairs of a link task cannot be split again. Call split_edges on the original graph.")
    rows = np.flatnonzero(graph.labelled.cpu().numpy())
    if len(rows) == 0:
        raise ValueError(f"{graph.name} has no labelled nodes to split.")
    if graph.groups is not None:
        _, first_of_group = np.unique(graph.groups.cpu().numpy()[rows], return_index=True)
        rows = rows[np.sort(first_of_group)]
    return np.random.default_rng(seed).permutation(rows)


def apply_split[G: GraphData](graph: G, parts: Sequence[Any], description: str) -> G:
    """The graph with these training, validation and test rows, each together with the rest of its group."""
    groups = np.arange(len(graph.y)) if graph.groups is None else graph.groups.cpu().numpy()
    is_labelled = graph.labelled.cpu().numpy()
    masks = {name: np.isin(groups, groups[rows]) & is_labelled for name, rows in zip(MASKS, parts, strict=True)}
    return graph.replace(**masks, split=description)


def check_fractions(train: float, val: float) -> None:
    if not 0 < train <= 1:
        raise ValueError(f"train must be a fraction in (0, 1], got {train}.")
    if not 0 <= val <= 1 - train + 1e-9:
        raise ValueError(f"val must be a fraction in [0, 1 − train], got val={val} with train={train}.")


def draw_grouped_split[G: GraphData](
    graph: G, groups: Sequence[Hashable], train: float, val: float, seed: int, name: str
) -> G:
    """Draw these fractions, keeping each group together. A group too large for validation or testing trains."""
    check_fractions(train, val)
    order = shuffle_labelled_rows(graph, seed)
    rows_by_group = defaultdict(list)
    for row in order.tolist():
        rows_by_group[groups[row]].append(row)
    row_lists = list(rows_by_group.values())
    train_rows: list[int] = []
    val_rows: list[int] = []
    test_rows: list[int] = []
    capacities = [(val_rows, round(val * len(order))), (test_rows, round((1 - train - val) * len(order)))]
    for index in np.random.default_rng(seed).permutation(len(row_lists)):  # large groups tend to be listed first
        rows = row_lists[index]
        for part, capacity in capacities:
            if len(part) + len(rows) <= capacity and len(rows) <= max(capacity / 2, 1):
                part.extend(rows)
                break
        else:
            train_rows.extend(rows)
    return apply_split(graph, (train_rows, val_rows, test_rows), f"{name}, seed {seed}")


def draw_default_split[G: GraphData](
    graph: G, seed: int = 0, per_class: int = 20, val: int = 500, test: int = 1000
) -> G:
    """The split that `gnnlab.splits.random_split` describes."""
    if graph.level is Level.GRAPH or graph.y.dim() != 1:
        return draw_grouped_split(graph, range(len(graph.y)), 0.8, 0.1, seed, "random")
    order = shuffle_labelled_rows(graph, seed)
    labels = graph.y.cpu().numpy()[order]
    train_lists = []
    for label in np.unique(labels):
        class_rows = order[labels == label]
        train_lists.append(class_rows[: min(per_class, max(len(class_rows) // 2, 1))])
    train_rows = np.concatenate(train_lists)
    other_rows = order[~np.isin(order, train_rows)]
    val_count = min(val, len(other_rows) * val // max(val + test, 1))
    parts = (train_rows, other_rows[:val_count], other_rows[val_count : val_count + test])
    return apply_split(graph, parts, f"random, seed {seed}")
