from functools import partial

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gnnlab import schedules
from gnnlab.broadcast import iterate_reachability
from gnnlab.data.generators import path, ring
from tests.helpers import EDGE_CASE_GRAPHS, SCHEDULES, graphs


def to_simple_networkx(graph):
    G = nx.empty_graph(graph.num_nodes)
    G.add_edges_from((u, v) for u, v in graph.edge_index.T.tolist() if u != v)
    return G


def collect_edge_ids(phases):
    return sorted(edge_id for phase in phases for edge_id in phase.edge_ids.tolist())


def collect_edges(phases):
    return [edge for phase in phases for edge in phase.edge_index.T.tolist()]


@given(graphs(), st.sampled_from(list(SCHEDULES)))
def test_each_phase_uses_edges_of_the_graph_and_updates_their_receivers(graph, name):
    schedule = SCHEDULES[name](graph)
    for phase in schedule.phases:
        edges = phase.edge_index.T.tolist()
        assert edges == [graph.edge_index[:, edge_id].tolist() for edge_id in phase.edge_ids]
        assert {receiver for _, receiver in edges} <= set(phase.updated.tolist())
    assert schedule.num_messages == len(collect_edge_ids(schedule.phases))


@given(graphs(), st.integers(0, 3), st.integers(0, 2), st.integers(0, 2))
def test_inner_and_cut_phases_partition_the_edges_and_give_the_expected_message_count(graph, T, T_S, T_C):
    parts = [node % 3 for node in range(graph.num_nodes)]
    cut_edge_ids = [i for i, (u, v) in enumerate(graph.edge_index.T.tolist()) if parts[u] != parts[v]]
    inner_phase, *cut_phases = schedules.partitioned(graph, parts, 1).phases
    assert collect_edge_ids(cut_phases) == cut_edge_ids
    assert collect_edge_ids([inner_phase, *cut_phases]) == list(range(graph.num_edges))
    assert len(cut_phases) == (1 if cut_edge_ids else 0)
    assert inner_phase.updated.tolist() == list(range(graph.num_nodes))
    assert all(phase.updated.tolist() == graph.edge_index[:, cut_edge_ids].unique().tolist() for phase in cut_phases)
    expected = T * (T_S * (graph.num_edges - len(cut_edge_ids)) + T_C * len(cut_edge_ids))
    assert schedules.partitioned(graph, parts, T, T_S, T_C).num_messages == expected


@given(graphs(), st.integers(0, 11))
def test_each_sweep_updates_the_topological_generations_of_a_dag(graph, root):
    root %= graph.num_nodes
    phases = schedules.sequential(graph, 1, root).phases
    rank = schedules.compute_breadth_first_rank(graph, root)
    assert collect_edge_ids(phases) == [i for i, (u, v) in enumerate(graph.edge_index.T.tolist()) if u != v]
    distances = nx.shortest_path_length(to_simple_networkx(graph), root)
    assert [distances[node] for node in rank.argsort() if node in distances] == sorted(distances.values())
    for kind, sign in (("towards the root", -1), ("away from the root", 1)):
        sweep = [phase for phase in phases if phase.kind == kind]
        dag = nx.DiGraph(collect_edges(sweep))
        assert all(sign * (rank[v] - rank[u]) > 0 for u, v in dag.edges)
        generations = [sorted(nodes) for nodes in nx.topological_generations(dag)]
        assert [phase.updated.tolist() for phase in sweep] == generations[1:]


@given(graphs(directed=False, simple=True), st.integers(0, 11))
def test_one_sequential_step_completes_the_broadcast_in_each_component(graph, root):
    schedule = schedules.sequential(graph, 1, root % graph.num_nodes)
    *_, reachable = iterate_reachability(graph, schedule)
    assert schedule.num_messages == graph.num_edges
    for component in nx.connected_components(to_simple_networkx(graph)):
        assert all(set(np.flatnonzero(reachable[node])) == component for node in component)


@given(st.booleans().flatmap(graphs), st.integers(0, 9))
def test_each_tree_is_a_minimum_spanning_forest_and_increments_its_weights(graph, seed):
    trees = list(schedules.spanning_trees(graph, 3, seed))
    steps = schedules.mst(graph, 3, seed).steps
    for index, (tree, step) in enumerate(zip(trees, steps, strict=True)):
        G = nx.Graph()
        G.add_weighted_edges_from(zip(*tree.pairs.tolist(), tree.weights, strict=True))
        expected = sorted(sorted(edge) for edge in nx.minimum_spanning_tree(G).edges)
        assert tree.pairs[:, tree.chosen].T.tolist() == expected
        assert sorted(sorted(edge) for edge in collect_edges(step)) == expected
        assert len(expected) == graph.num_nodes - nx.number_connected_components(to_simple_networkx(graph))
        assert np.allclose(tree.weights, trees[0].weights + sum(earlier.chosen for earlier in trees[:index]))


def test_each_tree_broadcasts_from_a_new_root_and_prefers_unused_edges():
    graph = ring(9)
    trees = list(schedules.spanning_trees(graph, 6))
    assert trees[1].chosen[~trees[0].chosen].all()
    assert len({int(tree.roots[0]) for tree in trees}) > 2
    for tree, step in zip(trees, schedules.mst(graph, 6).steps, strict=True):
        *_, reachable = iterate_reachability(graph, schedules.Schedule([step]))
        assert reachable[:, tree.roots[0]].all()


def test_different_seeds_give_different_trees(karate):
    edge_sets = {tuple(collect_edge_ids(schedules.mst(karate, 1, seed).phases)) for seed in range(4)}
    assert len(edge_sets) == 4


@pytest.mark.parametrize(
    ("build_schedule", "arguments"),
    [
        (schedules.synchronous, {"steps": 2}),
        (schedules.sequential, {"steps": 2, "root": 255}),
        (schedules.mst, {"steps": 2, "seed": 1}),
        (partial(schedules.partitioned, parts=np.arange(300) // 100), {"steps": 2, "inner_steps": 2, "cut_steps": 3}),
    ],
)
def test_numpy_integers_are_equivalent_to_python_integers(build_schedule, arguments):
    actual = build_schedule(ring(300), **{name: np.uint8(value) for name, value in arguments.items()})
    assert collect_edges(actual.phases) == collect_edges(build_schedule(ring(300), **arguments).phases)


@pytest.mark.parametrize("name", EDGE_CASE_GRAPHS)
def test_all_tensors_are_on_the_device_of_the_graph(name):
    graph = EDGE_CASE_GRAPHS[name]
    with torch.device("meta"):
        phases = [phase for build_schedule in SCHEDULES.values() for phase in build_schedule(graph).phases]
    assert all(phase.updated.device == phase.edge_index.device == graph.device for phase in phases)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda graph: schedules.sequential(graph, 1, root=4), r"root must be an integer in \[0, 3\], got 4"),
        (lambda graph: schedules.sequential(graph, 1, root=-1), "root must be .* got -1"),
        (lambda graph: schedules.partitioned(graph, [0, 1], 1), r"parts must have shape \(4,\).* got \(2,\)"),
        (lambda graph: schedules.partitioned(graph, [0, 1, 0.5, 1], 1), "parts must contain integers >= 0, got 0.5"),
        (lambda graph: schedules.partitioned(graph, [0, 1, 0, 1], 1, inner_steps=-1), "inner_steps must be"),
        (lambda graph: schedules.mst(graph, 1.5), "steps must be an integer >= 0, got 1.5"),
        (lambda graph: schedules.mst(graph, 1, seed=-1), "seed must be an integer >= 0, got -1"),
    ],
)
def test_invalid_arguments_are_rejected(call, message):
    with pytest.raises(ValueError, match=message):
        call(path(4))
