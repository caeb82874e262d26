import io
import subprocess
import sys
from importlib.metadata import version

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close
from torch_geometric.data import Batch, Data, HeteroData
from torch_geometric.datasets import FakeDataset, KarateClub
from torch_geometric.transforms import ToSparseTensor

import gnnlab
from gnnlab import Graph
from gnnlab.graph import MASKS, Column
from tests.helpers import build_dense_adjacency, graphs


@pytest.mark.parametrize("graph_class", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_from_networkx_has_the_adjacency_of_networkx(graph_class):
    G = graph_class([("b", "a", {"weight": 2.5}), ("a", "a", {}), ("b", "a", {"weight": 1.5}), ((1, 2), "b", {})])
    graph = Graph.from_networkx(G)
    assert list(graph.node_ids) == ["b", "a", (1, 2)]
    assert build_dense_adjacency(graph).T.tolist() == nx.to_numpy_array(G).tolist()


def assert_survives_round_trips(graph):
    def list_edges(graph):
        rows = (
            value.tolist() for value in (graph.edge_index.T, graph.edge_weight, graph.edge_attr) if value is not None
        )
        return sorted(zip(*rows, strict=True))

    graphml = io.BytesIO()
    nx.write_graphml(graph.to_networkx(), graphml)
    from_graphml = Graph.from_networkx(nx.parse_graphml(graphml.getvalue()))
    assert list(from_graphml.node_ids) == list(map(str, graph.node_ids))
    from_graphml = from_graphml.replace(node_ids=graph.node_ids)  # GraphML's ids are text
    for restored in (Graph.from_networkx(graph.to_networkx()), from_graphml, Graph.from_pyg(graph.to_pyg())):
        assert list_edges(restored) == list_edges(graph)
        for name in ("x", "y", "pos", "graph_index", "groups", "pairs", *MASKS):
            assert_close(
                getattr(restored, name), getattr(graph, name), rtol=0, atol=0, equal_nan=True, check_device=False
            )
        for name in ("node_ids", "class_names", "graph_ids"):
            assert list(getattr(restored, name)) == list(getattr(graph, name))
        for name in ("name", "about", "split", "notes", "has_features", "columns", "edge_columns"):
            assert getattr(restored, name) == getattr(graph, name)


@given(graphs() | graphs(directed=False), st.data())
def test_round_trips_lose_nothing(graph, data):
    size = graph.num_nodes
    options = [
        {"x": None},
        {"y": None, "class_names": None},
        {"y": [-1] * size, "class_names": ["z", ("unused", 1), 3]},
        {"y": [[float("nan"), 0.5]] * size},
        {"train_mask": None},
        {"edge_weight": None},
        {"edge_attr": torch.rand(graph.num_edges, 2)},
        {"edge_attr": torch.ones(graph.num_edges, 1), "edge_columns": [Column("kind", ("a", 1))]},
        {"x": torch.rand(size, 2), "columns": [Column("age", None, 3.5, 0.1, 4.0), Column("kind", 7)]},
        {"groups": [0] * size},
        {"pos": torch.rand(size, 2)},
        {
            "node_ids": data.draw(
                st.lists(st.text(st.characters(categories=["L", "P", "S"])), min_size=size, max_size=size, unique=True)
            )
        },
        {"name": "<mine>", "about": "é", "split": "by hand", "notes": {"Read": "a file"}},
    ]
    for changes in data.draw(st.lists(st.sampled_from(options), max_size=4)):
        if "class_names" in changes or "y" not in changes or graph.num_classes == 2:
            graph = graph.replace(**changes)
    assert_survives_round_trips(graph)


@pytest.mark.parametrize("y", [None, ["a", "b", None], [0.5, None, 2.0]])
def test_molecules_survive_round_trips(y):
    assert_survives_round_trips(gnnlab.data.from_smiles(["CCO", "OCC", "c1ccccc1"], y, train_mask=[1, 0, 1]))


def test_large_sparse_features_stay_sparse_in_pyg(monkeypatch, karate):
    monkeypatch.setattr("gnnlab.graph.pyg.MAX_DENSE_ENTRIES", 100)
    assert karate.to_pyg().x.is_sparse
    assert_survives_round_trips(karate)


def test_labelled_networkx_graph_gets_a_split_and_trains():
    graph = Graph.from_networkx(nx.karate_club_graph(), label="club")
    assert (graph.class_names, graph.split) == (("Mr. Hi", "Officer"), "random, seed 0")
    assert gnnlab.fit(gnnlab.models.GCN(graph.num_features, graph.num_classes), graph).test_accuracy > 0.75


def test_features_and_missing_labels():
    G = nx.Graph()
    G.add_nodes_from([("p", {"age": 3, "v": [1, 2], "kind": "cat"}), ("q", {"age": 4, "v": [5, 6]})])
    graph = Graph.from_networkx(G, label="kind", features=["age", "v"])
    assert (graph.x.tolist(), graph.y.tolist()) == ([[3, 1, 2], [4, 5, 6]], [0, -1])
    assert [column.name for column in graph.columns] == ["age", "v[0]", "v[1]"]
    with pytest.raises(ValueError, match="The nodes have: age, kind, v"):
        Graph.from_networkx(G, label="club")
    with pytest.raises(ValueError, match="'q' has no attribute 'kind'"):
        Graph.from_networkx(G, features="kind")


def test_link_tasks_and_featureless_sets_survive_round_trips(karate):
    assert_survives_round_trips(gnnlab.splits.split_edges(karate))
    assert_survives_round_trips(Graph.from_networkx([nx.path_graph(3), nx.star_graph(3)]))


def create_labelled_paths(labels):
    return [nx.Graph(nx.path_graph(index + 2), kind=label) for index, label in enumerate(labels)]


def test_list_of_networkx_graphs_is_a_set():
    members = [*create_labelled_paths(["b", "a", None] * 7), nx.DiGraph([("u", "v", {"weight": 3})], kind="a")]
    for member in members:
        nx.set_node_attributes(member, {node: "hub" if degree > 1 else "end" for node, degree in member.degree}, "role")
    graph = Graph.from_networkx(members, label="kind", features="role")
    union = nx.disjoint_union_all([member.to_directed() for member in members])
    assert build_dense_adjacency(graph).T.tolist() == nx.to_numpy_array(union).tolist()
    assert graph.graph_index.bincount().tolist() == list(map(len, members))
    assert graph.y.tolist() == [1, 0, -1] * 7 + [0]
    assert graph.x[:5].tolist() == [[1, 0], [1, 0], [1, 0], [0, 1], [1, 0]]
    assert graph.columns == (Column("role", "end"), Column("role", "hub"))
    assert graph.test_mask.any()


@pytest.mark.parametrize(
    ("labels", "options", "expected"),
    [
        ([0.5, None, np.float32(2)], {}, [[0.5], [torch.nan], [2]]),
        ([1.0, torch.tensor([0]), np.nan], {}, [1, 0, -1]),
        ([1, 2, 1], {"regression": True}, [[1], [2], [1]]),
        ([[1, 0.5], None, np.array([2, 3])], {}, [[1, 0.5], [torch.nan, torch.nan], [2, 3]]),
    ],
)
def test_networkx_labels_of_graphs_and_nodes(labels, options, expected):
    G = nx.path_graph(3)
    nx.set_node_attributes(G, dict(enumerate(labels)), "kind")
    for source in (G, create_labelled_paths(labels)):
        graph = Graph.from_networkx(source, label="kind", **options)
        assert_close(graph.y, torch.tensor(expected), equal_nan=True, check_dtype=False)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ([], "empty list"),
        ([nx.path_graph(2), nx.Graph()], r"G\[1\] has no nodes"),
        ([nx.path_graph(2)], "No graph has the attribute 'kind'"),
        (create_labelled_paths([5, 50, 500]), "regression=True or regression=False"),
    ],
)
def test_invalid_networkx_lists_are_rejected(members, message):
    with pytest.raises(ValueError, match=message):
        Graph.from_networkx(members, label="kind")


def create_path_data(**fields):
    return Data(torch.rand(3, 2), torch.tensor([[1, 0], [2, 1]]), **fields)


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        ([[2], [0], [1]], [2, 0, 1]),
        ([[2.0], [0], [1]], [[2], [0], [1]]),
        ([0.5, 1, 2], [[0.5], [1], [2]]),
        ([1.0, torch.nan, 0], [1, -1, 0]),
        ([1, -1, 1], [1, 0, 1]),
    ],
)
def test_pyg_labels_of_graphs_and_nodes(y, expected):
    y = torch.tensor(y)
    members = [create_path_data(y=row[None]) for row in y]
    for data in (create_path_data(y=y), members, Batch.from_data_list(members)):
        graph = Graph.from_pyg(data)
        assert graph.y.tolist() == expected
        assert graph.train_mask.any()


def test_pyg_data_set_matches_its_batch():
    dataset = FakeDataset(20, avg_num_nodes=6, avg_degree=2, num_channels=3, edge_dim=2, num_classes=3)
    batch = Batch.from_data_list(list(dataset))
    for graph in map(Graph.from_pyg, (dataset, batch)):
        for name in ("x", "y", "edge_index", "edge_attr"):
            assert torch.equal(getattr(graph, name), batch[name])
        assert torch.equal(graph.graph_index, batch.batch)
        assert [int(getattr(graph, name).sum()) for name in MASKS] == [16, 2, 2]


def test_pyg_graphs_with_node_labels_are_not_a_set():
    assert torch.equal(Graph.from_pyg(KarateClub()).train_mask, KarateClub()[0].train_mask)
    union = Graph.from_pyg([create_path_data(y=torch.tensor([0, 1, 0]))] * 2)
    assert union.graph_index is None
    assert union.y.tolist() == [0, 1, 0] * 2


def test_pyg_masks_with_several_splits():
    train_mask = torch.tensor([[True, False], [False, True], [False, False]])
    test_mask = torch.tensor([False, False, True])
    data = create_path_data(y=torch.tensor([0, 1, 0]), train_mask=train_mask, test_mask=test_mask)
    assert Graph.from_pyg(data).train_mask.tolist() == [True, False, False]
    assert Graph.from_pyg(data, split=1).train_mask.tolist() == [False, True, False]
    assert Graph.from_pyg(data, split=1).test_mask.tolist() == [False, False, True]
    with pytest.raises(ValueError, match=r"split must be in \[0, 1\].*got 2"):
        Graph.from_pyg(data, split=2)


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("layout", [torch.sparse_csr, torch.sparse_coo])
def test_pyg_transposed_adjacency(layout):
    data = create_path_data(edge_weight=torch.tensor([5.0, 7]))
    graph = Graph.from_pyg(ToSparseTensor(layout=layout)(data))
    assert graph.edge_index.tolist() == [[0, 1], [1, 2]]
    assert graph.edge_weight.tolist() == [7, 5]


def test_invalid_pyg_data_is_rejected():
    with pytest.raises(TypeError, match="HeteroData"):
        Graph.from_pyg(HeteroData())
    with pytest.raises(ValueError, match="edge_index or adj_t"):
        Graph.from_pyg(Data(x=torch.rand(2, 2)))
    with pytest.raises(ValueError, match=r"data\[1\] has y"):
        Graph.from_pyg([create_path_data(), create_path_data(y=torch.tensor([1]))])


IMPORT_ERROR_SCRIPT = """
import sys, torch, gnnlab

def print_error():
    try:
        gnnlab.Graph([[0], [1]]).to_pyg()
    except ImportError as error:
        print(error)

vars(torch.jit).pop("script", None)
print_error()
print(hasattr(torch.jit, "script"))
for name in [name for name in sys.modules if name.startswith("torch_geometric")]:
    del sys.modules[name]
sys.modules["torch_geometric"] = None
print_error()
"""


def test_to_pyg_explains_why_pyg_cannot_be_imported():
    output = subprocess.check_output([sys.executable, "-c", IMPORT_ERROR_SCRIPT], text=True)
    incompatible_message, is_patched, absent_message = output.splitlines()
    assert f"PyTorch Geometric {version('torch-geometric')}" in incompatible_message
    assert f"torch {torch.__version__}" in incompatible_message
    assert "pip install" in incompatible_message
    assert is_patched == "False"
    assert "not installed" in absent_message


def test_single_pyg_graph_with_a_graph_label_is_a_set():
    assert Graph.from_pyg(create_path_data(y=torch.tensor([1]))).graph_index.tolist() == [0, 0, 0]


def test_list_of_exported_graphs_keeps_features(karate):
    graph = karate.replace(x=torch.rand(34, 2), columns=["a", "b"])
    G = graph.to_networkx()
    pieces = Graph.from_networkx([nx.ego_graph(G, 11), G])
    assert_close(pieces.x[2:], graph.x, check_device=False)
    assert pieces.columns == graph.columns
    with pytest.raises(ValueError, match="different feature columns"):
        Graph.from_networkx([G, graph.replace(columns=["b", "a"]).to_networkx()])
