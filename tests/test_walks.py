import numpy as np
import pytest
import torch

from gnnlab import operators
from gnnlab.data import generators
from gnnlab.walks import importance_graph, random_walks
from tests.helpers import EDGE_CASE_GRAPHS, build_dense_adjacency


def compute_personalized_pagerank(graph, restart):
    """Return a matrix whose column j is the stationary distribution of a walk that restarts at node j."""
    A = build_dense_adjacency(graph).cpu().numpy()
    return restart * np.linalg.inv(np.eye(len(A)) - (1 - restart) * A / A.sum(axis=0))


@pytest.mark.parametrize("restart", [0.15, 0.5])
def test_visit_frequencies_converge_to_personalized_pagerank(karate, restart):
    walks = random_walks(karate, [16] * 200, 2000, restart)
    frequencies = np.bincount(walks.ravel(), minlength=34) / walks.size
    assert frequencies == pytest.approx(compute_personalized_pagerank(karate, restart)[:, 16], abs=0.004)


def test_the_most_visited_nodes_become_weighted_neighbors(karate):
    pagerank = compute_personalized_pagerank(karate, 0.3).T
    np.fill_diagonal(pagerank, 0)
    weights = build_dense_adjacency(importance_graph(karate, 4, steps=20_000)).cpu().numpy()
    is_selected = weights > 0
    assert (is_selected.sum(axis=1) == 4).all()
    assert weights.sum(axis=1) == pytest.approx(1)
    lowest_selected = np.where(is_selected, pagerank, 1).min(axis=1)
    assert (lowest_selected > np.sort(pagerank)[:, -4] - 0.01).all()
    assert is_selected[11, 1]
    assert build_dense_adjacency(karate)[11, 1] == 0  # a selected node need not be adjacent
    expected = np.where(is_selected, pagerank, 0)
    assert weights == pytest.approx(expected / expected.sum(axis=1, keepdims=True), abs=0.03)


def test_a_walk_follows_edges_backwards_and_restarts_at_a_node_without_incoming_edges():
    assert random_walks(EDGE_CASE_GRAPHS["directed"], [1], 4, restart=0)[:, 0].tolist() == [1, 0, 1, 0, 1]


@pytest.mark.parametrize("name", EDGE_CASE_GRAPHS)
def test_incoming_weights_sum_to_one_or_zero_on_edge_case_graphs(name):
    sums = operators.degrees(importance_graph(EDGE_CASE_GRAPHS[name]))
    assert torch.allclose(sums, sums.round())
    assert sums.max() < 1.001


def test_different_seeds_give_different_results(karate):
    assert len({random_walks(karate, [0], 50, seed=seed).tobytes() for seed in range(4)}) == 4
    assert len({tuple(importance_graph(karate, seed=seed).edge_weight.tolist()) for seed in range(4)}) == 4


def test_numpy_integers_are_equivalent_to_python_integers():
    graph = generators.ring(300)
    limit = np.uint8(255)  # both steps + 1 and the neighbouring node 256 overflow this type
    assert np.array_equal(random_walks(graph, limit, limit, seed=limit), random_walks(graph, 255, 255, seed=255))
    actual = importance_graph(graph, top=np.uint8(3), steps=limit, seed=limit)
    assert torch.equal(actual.edge_weight, importance_graph(graph, top=3, steps=255, seed=255).edge_weight)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda graph: random_walks(graph, [], 5), "homes must contain at least one node"),
        (lambda graph: random_walks(graph, [0, 34], 5), r"homes must be an integer in \[0, 33\], got 34"),
        (lambda graph: random_walks(graph, [0], 0), "steps must be an integer >= 1, got 0"),
        (lambda graph: random_walks(graph, [0], 5, restart=1.5), r"restart must be in \[0, 1\], got 1.5"),
        (lambda graph: random_walks(graph, [0], 5, seed=-1), "seed must be an integer >= 0, got -1"),
        (lambda graph: importance_graph(graph, top=0), "top must be an integer >= 1, got 0"),
    ],
)
def test_invalid_arguments_are_rejected(karate, call, message):
    with pytest.raises(ValueError, match=message):
        call(karate)
