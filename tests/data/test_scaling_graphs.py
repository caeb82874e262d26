"""The large generated and downloaded graphs that the scaling experiments use."""

import gnnlab
from gnnlab import operators
from gnnlab.data import generators


def test_the_large_graph_has_communities_and_hubs():
    graph = generators.large(20_000)
    degree = operators.degrees(graph)
    assert operators.is_undirected(graph)
    assert graph.edge_index.unique(dim=1).shape == graph.edge_index.shape
    assert 18 < degree.mean() < 22
    assert degree.max() > 20 * degree.median()
    assert gnnlab.labels.homophily(graph) > 0.4


def test_nell_and_facebook_have_their_published_sizes(downloaded):
    nell = downloaded("nell")
    facebook = downloaded("facebook")
    assert nell.num_nodes == 65_755
    assert nell.num_edges == 251_550
    assert nell.num_features == 61_278
    assert nell.num_classes == 210
    assert [int(mask.sum()) for mask in (nell.train_mask, nell.val_mask, nell.test_mask)] == [105, 0, 969]
    assert facebook.num_nodes == 22_470
    assert facebook.num_edges == 2 * 170_823
    assert facebook.num_features == 4714
    assert dict(zip(facebook.class_names, facebook.y.bincount().tolist(), strict=True))["government"] == 6880
