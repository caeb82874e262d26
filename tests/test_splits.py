import pytest
import torch

import gnnlab
from gnnlab import Graph
from gnnlab.splits import fold_split, random_split


def test_a_random_split_is_disjoint_balanced_labelled_and_reproducible():
    citeseer = gnnlab.load("citeseer")
    graph = random_split(citeseer, seed=3)
    mask_counts = graph.train_mask.int() + graph.val_mask + graph.test_mask
    assert int(mask_counts.max()) == 1
    assert int(graph.val_mask.sum()) == 500
    assert int(graph.test_mask.sum()) == 1000
    assert graph.y[graph.train_mask].bincount().tolist() == [20] * 6
    assert (graph.y[mask_counts > 0] >= 0).all()
    assert torch.equal(graph.test_mask, gnnlab.load("citeseer", "random", seed=3).test_mask)
    assert not torch.equal(graph.test_mask, random_split(citeseer, seed=4).test_mask)


def test_a_small_graph_has_nodes_in_all_three_masks():
    graph = random_split(Graph([], y=[0] * 12 + [1]))
    assert [int(mask.sum()) for mask in (graph.train_mask, graph.val_mask, graph.test_mask)] == [7, 2, 4]


def test_each_node_is_tested_in_exactly_one_fold(karate):
    folds = [fold_split(karate, fold) for fold in range(5)]
    assert (sum(fold.test_mask.int() for fold in folds) == 1).all()
    assert all(torch.equal(fold.train_mask, ~fold.test_mask) for fold in folds)
    with pytest.raises(ValueError, match="between 0 and 4"):
        fold_split(karate, 5)


@pytest.mark.parametrize(("train", "val", "expected"), [(1.0, 0, [34, 0, 0]), (0.5, 0.5, [17, 17, 0])])
def test_a_class_split_may_leave_a_part_empty(karate, train, val, expected):
    graph = gnnlab.splits.class_split(karate, train, val)
    assert [int(mask.sum()) for mask in (graph.train_mask, graph.val_mask, graph.test_mask)] == expected
    with pytest.raises(ValueError, match="val must be a fraction"):
        gnnlab.splits.class_split(karate, train, 0.7)


def test_groups_may_be_a_tensor(karate):
    groups = torch.arange(34, device=karate.device) // 3
    graph = gnnlab.splits.group_split(karate, groups, 0.5, 0.2, 0, "by group")
    assert graph.test_mask.any()
    assert not torch.isin(groups[graph.test_mask], groups[graph.train_mask]).any()
