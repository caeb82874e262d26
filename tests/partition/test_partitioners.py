"""Properties that every partitioner must have."""

from importlib.util import find_spec
from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gnnlab import Graph, partition, subgraphs
from gnnlab.data import generators
from tests.helpers import graphs

METIS = pytest.param(partition.metis, marks=pytest.mark.skipif(not find_spec("pymetis"), reason="needs pymetis"))
COMMUNITY_METHODS = [partition.spectral, partition.louvain, partition.bigclam, METIS]
ALL_METHODS = [*COMMUNITY_METHODS, partition.flood_fill, partition.random]


@pytest.mark.parametrize("method", ALL_METHODS)
@given(graphs(), st.integers(0, 11), st.integers(0, 3))
def test_the_result_has_k_parts_and_is_determined_by_the_seed(method, graph, k, seed):
    k = k % graph.num_nodes + 1
    with torch.device("meta"):
        parts = method(graph, k, seed)
    assert (parts.shape, parts.dtype, parts.device) == ((graph.num_nodes,), torch.long, graph.device)
    assert parts.unique().tolist() == list(range(k))
    assert torch.equal(parts, method(graph.replace(), k, seed))


@pytest.mark.parametrize("method", ALL_METHODS)
def test_different_seeds_give_different_partitions(method):
    graph = generators.random_graph(200, 800)
    partitions = [method(graph, 8, seed) for seed in range(4)]
    # Compare which pairs of nodes share a part, so that renumbered parts do not count as a difference.
    for first, second in combinations(partitions, 2):
        assert not torch.equal(first[:, None] == first, second[:, None] == second)


@pytest.mark.parametrize("method", ALL_METHODS)
@pytest.mark.parametrize("integer_type", [np.uint8, np.int64])
def test_numpy_integers_are_equivalent_to_python_integers(method, integer_type):
    graph = generators.grid(16, 17)  # num_nodes does not fit in uint8
    parts = method(graph.replace(), integer_type(3), integer_type(1))
    assert torch.equal(parts, method(graph, 3, 1))


@pytest.mark.parametrize("method", ALL_METHODS)
@pytest.mark.parametrize("k", [0, 35, 2.5])
def test_an_invalid_part_count_is_rejected(karate, method, k):
    with pytest.raises(ValueError, match=rf"k must be an integer in \[1, 34\], got {k}"):
        method(karate, k)


@pytest.mark.parametrize("method", ALL_METHODS)
@pytest.mark.parametrize("seed", [-1, 0.5])
def test_an_invalid_seed_is_rejected(karate, method, seed):
    with pytest.raises(ValueError, match=f"seed must be an integer .* got {seed}"):
        method(karate, 2, seed)


@pytest.mark.parametrize("method", [partition.spectral, partition.bigclam])
def test_an_oversized_dense_matrix_is_rejected(method):
    with pytest.raises(ValueError, match="got 50,000 × 50,000"):
        method(Graph([[], []], num_nodes=50_000), np.int32(50_000))  # the product overflows int32


@pytest.mark.parametrize("method", COMMUNITY_METHODS)
def test_planted_communities_are_recovered(method):
    graph = generators.communities(0.97, classes=3, size=120, degree=12)
    parts = method(graph, 3)
    majority_counts = [int(graph.y[parts == part].bincount().max()) for part in range(3)]
    assert sum(majority_counts) > 0.97 * 360


@pytest.mark.parametrize("method", [*COMMUNITY_METHODS, partition.flood_fill])
def test_cora_gets_a_small_cut_that_splits_its_largest_component(cora, method):
    parts = method(cora, 5)
    component_labels = subgraphs.get_component_labels(cora)
    in_largest_component = component_labels == component_labels.bincount().argmax()
    assert partition.edge_cut(cora, parts) < partition.edge_cut(cora, partition.random(cora, 5)) / 3
    assert len(parts[in_largest_component].unique()) >= 4
    assert parts.bincount().min() > 50
