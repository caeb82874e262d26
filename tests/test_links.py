"""Edge splits and negative sampling."""

from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from scipy.stats import chisquare

from gnnlab import Graph, links
from gnnlab.splits import random_split, split_edges
from tests.helpers import DEVICE, graphs


def collect_pairs(pairs):
    return [frozenset(pair) for pair in pairs.T.tolist()]


@given(graphs())
def test_sampling_more_pairs_than_exist_gives_each_unlinked_pair_once(graph):
    keys = links.sample_unlinked_keys(graph, 1000, np.random.default_rng(0))
    expected = set(map(frozenset, combinations(range(graph.num_nodes), 2))) - set(collect_pairs(graph.edge_index))
    assert Counter(collect_pairs(links.decode_pairs(graph, keys))) == Counter(expected)


def test_negative_samples_are_uniform():
    graph = Graph.from_networkx(nx.path_graph(7))
    rng = np.random.default_rng(0)
    counts = Counter(key for _ in range(1000) for key in links.sample_unlinked_keys(graph, 3, rng))
    assert len(counts) == 15
    assert chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize("seed", range(3))
def test_no_edge_in_any_direction_or_copy_joins_a_held_out_pair(seed):
    edge_index = torch.randint(30, (2, 300))  # directed, with reciprocal edges, repeats and self-loops
    graph = Graph(edge_index, edge_weight=torch.arange(300.0), edge_attr=torch.arange(300.0)[:, None]).to(DEVICE)
    task = split_edges(graph, seed)
    pairs = collect_pairs(task.pairs)
    all_edges = collect_pairs(graph.edge_index)
    held_out = set(collect_pairs(task.pairs[:, ~task.train_mask]))
    assert len(set(pairs)) == len(pairs)
    assert task.y[:, 0].tolist() == [pair in all_edges for pair in pairs]
    assert set(pairs) >= {edge for edge in all_edges if len(edge) == 2}
    kept_ids = [number for number, edge in enumerate(all_edges) if edge not in held_out]
    assert task.edge_weight.tolist() == task.edge_attr[:, 0].tolist() == kept_ids
    assert torch.equal(task.edge_index, graph.edge_index[:, kept_ids])


def test_the_split_has_the_stated_sizes_and_follows_its_seed(cora):
    task = split_edges(cora, seed=1)
    assert [int(task.y[mask].sum()) for mask in (task.train_mask, task.val_mask, task.test_mask)] == [4486, 264, 528]
    assert float(task.y[task.test_mask].mean()) == 0.5
    assert torch.equal(task.pairs, split_edges(cora, seed=1).pairs)
    assert not torch.equal(task.pairs, split_edges(cora, seed=2).pairs)


def test_hits_at_k_worked_by_hand():
    logits = torch.tensor([9.0, 5, 3, 1, 6, 3, 0])
    y = torch.tensor([1, 1, 1, 1, 0, 0, 0])
    assert [links.hits_at_k(logits, y, k) for k in (1, 2, 3)] == [0.25, 0.5, 1]


def test_errors_name_their_cause(karate):
    with pytest.raises(ValueError, match="0 unlinked pairs"):
        split_edges(Graph.from_networkx(nx.complete_graph(8)))
    with pytest.raises(ValueError, match="1 linked pairs"):
        split_edges(Graph([[0], [1]], num_nodes=5))
    with pytest.raises(ValueError, match="pair-level"):
        split_edges(split_edges(karate))
    with pytest.raises(ValueError, match="cannot be split again"):
        random_split(split_edges(karate))
