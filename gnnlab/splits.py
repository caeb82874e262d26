"""Choosing the training, validation and test rows: nodes, graphs or edges.

Unlabelled rows are never drawn, and the rows of one of `graph.groups` stay together.
"""

from collections.abc import Hashable, Sequence

import numpy as np
import torch

from gnnlab import links
from gnnlab.graph import MASKS, Graph, Level
from gnnlab.graph.masks import (
    apply_split,
    check_fractions,
    draw_default_split,
    draw_grouped_split,
    shuffle_labelled_rows,
)


def random_split(graph: Graph, seed: int = 0, per_class: int = 20, val: int = 500, test: int = 1000) -> Graph:
    """Draw `per_class` training nodes from each class, then `val` and `test` nodes from the rest.

    The defaults are the sizes of Yang et al. 2016. A small class trains on at most half its nodes, and a
    small graph divides the rest in the ratio `val` : `test`.
    A set of graphs, or a graph with targets in place of classes, is split 80 / 10 / 10 instead.
    """
    return draw_default_split(graph, seed, per_class, val, test)


def share_split(graph: Graph, train: float, val: float, seed: int = 0) -> Graph:
    """Draw these fractions of the labelled rows for training and validation, and test on the rest."""
    return group_split(graph, range(len(graph.y)), train, val, seed, "random")


def class_split(graph: Graph, train: float, val: float, seed: int = 0) -> Graph:
    """`share_split`, stratified by class. Each class has at least one training row."""
    check_fractions(train, val)
    if graph.y.dim() != 1:
        return share_split(graph, train, val, seed).replace(split=f"drawn at random, seed {seed}")
    rows = shuffle_labelled_rows(graph, seed)
    y = graph.y.cpu().numpy()
    rows = rows[y[rows].argsort(kind="stable")]
    labels = y[rows]
    class_sizes = np.bincount(labels)
    class_starts = class_sizes.cumsum() - class_sizes
    rank_in_class = np.arange(len(rows)) - class_starts[labels]
    quantile_in_class = np.where(rank_in_class > 0, (rank_in_class + 0.5) / class_sizes[labels], 0)
    rows = rows[quantile_in_class.argsort(kind="stable")]
    train_count = max(round(train * len(rows)), int(np.count_nonzero(class_sizes)))
    val_count = int((len(rows) - train_count) * val / (1 - train)) if train < 1 else 0
    parts = np.split(rows, [train_count, train_count + val_count])
    return apply_split(graph, parts, f"drawn at random in each class, seed {seed}")


def group_split(graph: Graph, groups: Sequence[Hashable], train: float, val: float, seed: int, name: str) -> Graph:
    """`share_split`, but rows of one group stay together. A group too large for validation or testing trains."""
    groups = groups.tolist() if isinstance(groups, torch.Tensor) else groups  # tensors hash by identity
    return draw_grouped_split(graph, groups, train, val, seed, name)


def fold_split(graph: Graph, fold: int, folds: int = 5, val_folds: int = 0) -> Graph:
    """One round of cross-validation: test on this fold, validate on the next `val_folds`, and train on the others."""
    if not 0 <= fold < folds:
        raise ValueError(f"fold must be between 0 and {folds - 1}, got {fold}.")
    if not 0 <= val_folds < folds - 1:
        raise ValueError(f"val_folds must be between 0 and {folds - 2}, to leave a training fold, got {val_folds}.")
    rows = shuffle_labelled_rows(graph, seed=0)
    fold_offset = (np.arange(len(rows)) - fold) % folds
    train_rows = rows[fold_offset > val_folds]
    val_rows = rows[(fold_offset > 0) & (fold_offset <= val_folds)]
    test_rows = rows[fold_offset == 0]
    return apply_split(graph, (train_rows, val_rows, test_rows), f"fold {fold + 1} of {folds}")


def split_edges(graph: Graph, seed: int = 0, val: float = 0.05, test: float = 0.1) -> Graph:
    """The link prediction task of a graph: is a pair of nodes linked? The defaults are Kipf and Welling's 2016.

    The result's `pairs` are the linked pairs (y = 1) and as many unlinked ones (y = 0). A pair is unordered, and
    all edges between a validation or test pair, in both directions, are removed from `edge_index`.
    """
    if graph.level is not Level.NODE:
        raise ValueError(f"split_edges needs a single graph with all its edges, got a {graph.level}-level task.")
    if not 0 < test < 1:
        raise ValueError(f"test must be a fraction in (0, 1), got {test}.")
    if not 0 <= val < 1 - test:
        raise ValueError(f"val must be a fraction in [0, 1 − test), got val={val} with test={test}.")
    rng = np.random.default_rng(seed)
    positive_keys = rng.permutation(links.get_linked_keys(graph))
    negative_keys = links.sample_unlinked_keys(graph, len(positive_keys), rng)
    positive_parts = _assign_parts(len(positive_keys), val, test, "linked")
    negative_parts = _assign_parts(len(negative_keys), val, test, "unlinked")
    parts = np.concatenate([positive_parts, negative_parts])
    y = np.concatenate([np.ones(len(positive_keys)), np.zeros(len(negative_keys))])

    held_out_keys = positive_keys[positive_parts > 0]
    is_held_out = np.isin(links.encode_pairs(graph, graph.edge_index), held_out_keys)
    is_kept = torch.from_numpy(~is_held_out).to(graph.device)
    return graph.replace(
        edge_index=graph.edge_index[:, is_kept],
        edge_weight=None if graph.edge_weight is None else graph.edge_weight[is_kept],
        edge_attr=None if graph.edge_attr is None else graph.edge_attr[is_kept],
        edge_columns=graph.edge_columns,
        pairs=links.decode_pairs(graph, np.concatenate([positive_keys, negative_keys])),
        y=y[:, None],
        class_names=["link"],
        groups=None,
        **{name: parts == index for index, name in enumerate(MASKS)},
        split=f"edges at random, seed {seed}",
        about=graph.about,
    )


def _assign_parts(pair_count: int, val: float, test: float, description: str) -> np.ndarray:
    """0 for training, 1 for validation and 2 for testing, for each of `pair_count` shuffled pairs."""
    val_count = max(round(val * pair_count), 1) if val else 0
    test_count = max(round(test * pair_count), 1)
    train_count = pair_count - val_count - test_count
    if train_count < 1:
        raise ValueError(f"The graph has {pair_count} {description} pairs, too few for val={val} and test={test}.")
    return np.repeat([0, 1, 2], [train_count, val_count, test_count])
