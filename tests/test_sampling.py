from collections import Counter
from functools import partial
from itertools import combinations

import networkx as nx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare
from torch import nn
from torch.testing import assert_close

import gnnlab
from gnnlab import Graph, operators, partition
from gnnlab.data import generators
from gnnlab.models import GAT, GCN, MLP, SGC, ChebNet, GraphSAGE
from gnnlab.sampling import cluster_batches, neighbor_batches, sample_neighbors
from gnnlab.subgraphs import subgraph
from tests.helpers import DEVICE, EDGE_CASE_GRAPHS, build_dense_adjacency, build_graph, graphs

MODELS = {
    "mean": GraphSAGE,
    "pool": partial(GraphSAGE, aggregator="pool"),
    "gcn": partial(GraphSAGE, aggregator="gcn"),
    "GCN": GCN,
    "GAT": GAT,
    "SGC": SGC,
    "MLP": MLP,
}


def build_bipartite_graph(receiver_count, sender_count):
    """Return a graph with an edge from each sender to each receiver. A sender's feature is its index among senders."""
    receivers = torch.arange(receiver_count)
    senders = torch.arange(receiver_count, receiver_count + sender_count)
    x = torch.arange(-receiver_count, sender_count)[:, None]
    return Graph(torch.cartesian_prod(senders, receivers).T, x)


def get_source_edges(batch):
    return [(batch.node_ids[u], batch.node_ids[v]) for u, v in batch.edge_index.T.tolist()]


@given(graphs(), st.lists(st.sampled_from([1, 2, 5, -1]), max_size=3))
def test_each_node_samples_distinct_incoming_edges_up_to_its_fanout(graph, fanouts):
    graph = graph.replace(edge_attr=torch.arange(graph.num_edges)[:, None]).to("cpu")
    batch = sample_neighbors(graph, graph.train_mask.nonzero()[:, 0], fanouts)
    nodes = torch.from_numpy(batch.node_ids)
    edge_ids = batch.edge_attr[:, 0].long()
    assert torch.equal(nodes[batch.edge_index], graph.edge_index[:, edge_ids])
    assert len(edge_ids.unique()) == len(edge_ids)
    assert len(nodes.unique()) == len(nodes)
    assert torch.equal(batch.x, graph.x[nodes])
    in_degrees = graph.edge_index[1].bincount(minlength=graph.num_nodes)
    sampled_counts = batch.edge_index[1].bincount(minlength=batch.num_nodes)
    for fanout, start, stop in zip([*fanouts, 0], (0, *batch.hop_sizes), batch.hop_sizes, strict=False):
        expected_counts = in_degrees[nodes[start:stop]]
        if fanout >= 0:
            expected_counts = expected_counts.clamp(max=fanout)
        assert torch.equal(sampled_counts[start:stop], expected_counts)
    batch.replace()  # runs the validation that sampling skips


def test_the_tree_of_fanouts_10_and_25_has_261_nodes():
    tree = Graph.from_networkx(nx.balanced_tree(30, 2, create_using=nx.DiGraph).reverse())
    assert sample_neighbors(tree, [0], [10, 25]).hop_sizes == (1, 11, 261)


@pytest.mark.parametrize(("sender_count", "fanout"), [(6, 3), (5, 4), (40, 1), (9, 2)])
def test_every_subset_of_the_senders_is_equally_likely(sender_count, fanout):
    batch = sample_neighbors(build_bipartite_graph(6000, sender_count), range(6000), [fanout])
    sampled_senders = batch.x[batch.edge_index[0]].view(6000, fanout).long()
    subset_counts = Counter(tuple(sorted(senders)) for senders in sampled_senders.tolist())
    assert set(subset_counts) == set(combinations(range(sender_count), fanout))
    assert chisquare(list(subset_counts.values())).pvalue > 0.001


def test_the_sampled_mean_and_sum_are_unbiased_with_the_variance_of_sampling_without_replacement():
    degree = 12
    fanout = 4
    batch = sample_neighbors(build_bipartite_graph(20_000, degree), range(20_000), [fanout])
    means = (operators.mean_matrix(batch) @ batch.x)[:20_000]
    sums = (operators.adjacency(batch) @ batch.x)[:20_000]
    assert means.mean() == pytest.approx(5.5, rel=0.01)
    assert sums.mean() == pytest.approx(66, rel=0.01)
    population_variance = (degree**2 - 1) / 12
    finite_population_correction = (degree - fanout) / (degree - 1)
    assert means.var() == pytest.approx(population_variance / fanout * finite_population_correction, rel=0.04)


@pytest.mark.parametrize("name", MODELS)
@given(graphs())
def test_a_batch_with_all_neighbours_gives_the_outputs_of_the_full_graph(name, graph):
    model = MODELS[name](3, 2).to(DEVICE).eval()
    for batch in neighbor_batches(graph, [30, -1], 2):
        device_batch = batch.to(DEVICE)
        expected = model(graph)[batch.node_ids[batch.train_mask.numpy()]]
        assert_close(model(device_batch.focus(device_batch.train_mask)), expected, atol=1e-5, rtol=1e-4)
        assert_close(model(device_batch)[device_batch.train_mask], expected, atol=1e-5, rtol=1e-4)


def test_an_epoch_covers_each_training_node_once_and_is_reproducible_from_the_torch_seed(cora):
    batches = neighbor_batches(cora, [3, 3], 139)

    def sample_epoch():
        return [(list(batch.node_ids[batch.train_mask.numpy()]), get_source_edges(batch)) for batch in batches]

    torch.manual_seed(1)
    first_epoch = sample_epoch()
    second_epoch = sample_epoch()
    torch.manual_seed(1)
    assert sample_epoch() == first_epoch
    assert first_epoch != second_epoch
    assert len(batches) == 2
    assert [len(targets) for targets, _ in first_epoch] == [139, 1]
    target_ids = [node_id for targets, _ in first_epoch for node_id in targets]
    assert sorted(target_ids) == sorted(cora.node_ids[node] for node in cora.train_mask.nonzero()[:, 0])


@given(graphs(), st.integers(1, 4), st.sampled_from([GCN, GraphSAGE, ChebNet]))
def test_a_cluster_batch_is_the_renormalized_subgraph_of_its_parts(graph, parts_per_batch, model_class):
    parts = torch.arange(graph.num_nodes) % 4
    covered_nodes = []
    model = model_class(3, 2).to(DEVICE).eval()
    for batch in cluster_batches(graph, parts, parts_per_batch):
        nodes = batch.node_ids.tolist()
        batch = batch.to(DEVICE)
        expected = subgraph(graph, nodes)
        assert torch.equal(build_dense_adjacency(batch), build_dense_adjacency(expected))
        assert len(parts[nodes].unique()) <= parts_per_batch
        assert torch.equal(batch.train_mask, expected.train_mask)
        assert_close(model(batch.focus(batch.train_mask)), model(expected)[expected.train_mask], atol=1e-4, rtol=1e-4)
        covered_nodes += nodes
    assert sorted(covered_nodes) == list(range(graph.num_nodes))


def test_cluster_batches_of_random_parts_retain_the_expected_fraction_of_edges():
    graph = generators.random_graph(600, 20_000)
    part_count = 12
    parts = partition.random(graph, part_count)

    def measure_retained_fraction(parts_per_batch):
        epoch_count = 10
        edge_count = 0
        for _ in range(epoch_count):
            edge_count += sum(batch.num_edges for batch in cluster_batches(graph, parts, parts_per_batch))
        return edge_count / epoch_count / graph.num_edges

    within_part_fraction = measure_retained_fraction(1)
    assert within_part_fraction == pytest.approx((600 / part_count - 1) / 599, rel=0.06)
    restored_cut_fraction = (measure_retained_fraction(4) - within_part_fraction) / (1 - within_part_fraction)
    assert restored_cut_fraction == pytest.approx((4 - 1) / (part_count - 1), rel=0.02)
    assert measure_retained_fraction(part_count) == 1


@pytest.mark.parametrize("name", EDGE_CASE_GRAPHS)
@pytest.mark.parametrize("model_name", MODELS)
def test_edge_case_graphs_train_on_both_batch_types_without_using_the_default_device(name, model_name):
    graph = EDGE_CASE_GRAPHS[name]
    model = MODELS[model_name](3, 2)
    with torch.device("meta"):
        for batches in (
            neighbor_batches(graph, [2, 9], 13),
            cluster_batches(graph, [node % 3 for node in range(graph.num_nodes)]),
        ):
            assert gnnlab.fit(model, graph, epochs=1, batches=batches, device=DEVICE).logits.isfinite().all()


def test_a_plain_module_trains_on_batches(karate):
    class SumLayer(nn.Linear):
        def forward(self, graph):
            senders, receivers = graph.edge_index
            return super().forward(graph.x.index_add(0, receivers, graph.x[senders]))

    assert gnnlab.fit(SumLayer(34, 2), karate, batches=neighbor_batches(karate, [20], 1)).test_accuracy > 0.8


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (
            lambda graph: gnnlab.fit(GraphSAGE(3, 2), graph, batches=neighbor_batches(graph, [5], 2)),
            "1 fan-outs.*depth is 2",
        ),
        (
            lambda graph: gnnlab.fit(GCN(3, 2), graph, batches=neighbor_batches(graph, [5] * 3, 2)),
            "3 fan-outs.*depth is 2",
        ),
        (lambda graph: neighbor_batches(graph, 5, 2), "fanouts must list"),
        (lambda graph: neighbor_batches(graph, [5, 0], 2), "fanouts must list"),
        (lambda graph: neighbor_batches(graph, [5], 0), "batch_size"),
        (lambda graph: sample_neighbors(graph, [3], [5]), "from 0 to 2"),
        (lambda graph: cluster_batches(graph, [0, 1]), "parts must have shape"),
        (lambda graph: cluster_batches(graph, [0, 1, 1], 0), "parts_per_batch"),
        (lambda graph: neighbor_batches(gnnlab.load("mutag"), [5], 2), "set of graphs"),
    ],
)
def test_errors_name_their_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(build_graph([(0, 1), (1, 2)], 3))
