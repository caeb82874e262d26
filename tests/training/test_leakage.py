import pytest
import torch

import gnnlab
from gnnlab import fit, splits
from gnnlab.batching import graph_batches
from gnnlab.data import generators
from gnnlab.models import GCN
from gnnlab.sampling import cluster_batches, neighbor_batches
from gnnlab.subgraphs import subgraph

BATCH_MAKERS = {
    "neighbors": lambda graph: neighbor_batches(graph, [2, 2], 50),
    "clusters": lambda graph: cluster_batches(graph, torch.arange(graph.num_nodes) % 3),
    "the whole graph": lambda graph: [graph],
    "a subgraph": lambda graph: [subgraph(graph, range(0, graph.num_nodes, 2))],
    "neighbors in a subgraph": lambda graph: neighbor_batches(subgraph(graph, ~graph.test_mask), [2, 2], 50),
}


@pytest.mark.parametrize("name", ["val_mask", "test_mask"])
def test_overlapping_masks_are_refused(cora, name):
    with pytest.raises(ValueError, match=f"train_mask and {name} overlap in 140 nodes"):
        fit(GCN(1433, 7), cora.replace(**{name: cora.train_mask}))


@pytest.mark.parametrize("name", BATCH_MAKERS)
@pytest.mark.parametrize("data", ["cora", "citeseer"])  # with node ids, and without
def test_batches_from_another_split_are_refused_and_those_from_an_equal_one_accepted(name, data):
    graph = gnnlab.load(data, "random", seed=0)
    model = GCN(graph.num_features, graph.num_classes)
    assert fit(model, graph, epochs=1, batches=BATCH_MAKERS[name](gnnlab.load(data, "random", seed=0))).best_epoch == 1
    with pytest.raises(ValueError, match="another split"):
        fit(model, graph, epochs=1, batches=BATCH_MAKERS[name](gnnlab.load(data, "random", seed=1)))


def test_batches_of_graphs_from_another_split_are_refused():
    mutag = gnnlab.load("mutag")
    with pytest.raises(ValueError, match="another split"):
        fit(GCN(7, 2), mutag, epochs=1, batches=graph_batches(splits.random_split(mutag, seed=1)))


def test_unrelated_graphs_may_be_batches():
    graph, *others = (generators.communities(0.8, seed=seed) for seed in range(3))
    assert fit(GCN(90, 3), graph, epochs=1, batches=others).best_epoch == 1
