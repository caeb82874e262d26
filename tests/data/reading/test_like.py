import pickle

import pytest
import torch

import gnnlab
from gnnlab import read_graph
from gnnlab.data import EXAMPLES
from tests.data.reading.helpers import (
    format_edges,
    get_edge_weights,
    get_labels,
)

TRAINING_EDGES = "from,to,weight,kind,cost\na,b,2,road,1\nb,c,1,rail,3\nc,d,1,road,5\n"
TRAINING_NODES = (
    'id,area,color,words,y\na,100,red,"1,0,2",p\nb,300,blue,"0,1,2",q\nc,100,red,"1,1,0",r\nd,300,green,"0,0,0",p\n'
)
NEW_EDGES = "cost,kind,to,from,weight\n,road,v,u,4\n"


@pytest.fixture
def trained_on(read_texts):
    return read_texts(TRAINING_EDGES, TRAINING_NODES, "y", directed=True)


@pytest.mark.parametrize(
    "transform",
    [
        lambda graph: graph,
        lambda graph: pickle.loads(pickle.dumps(graph)),
        lambda graph: gnnlab.splits.fold_split(graph.replace(name="renamed"), 1, 2),
        lambda graph: gnnlab.Graph.from_networkx(graph.to_networkx()),
    ],
    ids=["as read", "pickled", "replaced and split", "through networkx"],
)
def test_encoding_is_reused_in_any_column_order(read_texts, trained_on, transform):
    nodes = 'y,words,extra,Color,id,AREA\nr,"5,6,7",1,RED,u,500\n,,2,purple,v,\n'
    graph = read_texts(NEW_EDGES, nodes, "y", like=transform(trained_on))
    assert graph.x.tolist() == [[3, 0, 0, 1, 5, 6, 6], [0, 0, 0, 0, 0.5, 0.5, 0]]
    assert graph.y.tolist() == [2, -1]
    assert graph.class_names == ("p", "q", "r")
    assert get_edge_weights(graph) == {("u", "v"): 4}
    assert graph.edge_attr.tolist() == [[0, 1, 3]]
    assert graph.columns == trained_on.columns
    assert graph.edge_columns == trained_on.edge_columns
    assert "'purple' not seen" in graph.notes["Notes"]
    assert "extra (not in like=)" in graph.notes["Left out"]


def test_same_files_give_the_same_graph():
    files = (EXAMPLES / "borders.csv", EXAMPLES / "states.csv", "region")
    expected = read_graph(*files)
    graph = read_graph(*files, like=expected)
    for name in ("x", "y", "edge_index", "train_mask"):
        assert torch.equal(getattr(graph, name), getattr(expected, name))


@pytest.mark.parametrize(
    ("header", "cell", "label"), [(",y", ",", "y"), (",y", ",-1", "y"), ("", "", "y"), ("", "", None)]
)
def test_label_may_be_empty_or_absent(read_texts, trained_on, header, cell, label):
    nodes = f"id,area,color,words{header}\nu,1,red,{cell}\nv,2,red,{cell}\n"
    graph = read_texts(NEW_EDGES, nodes, label, like=trained_on)
    assert graph.y.tolist() == [-1, -1]
    assert graph.num_classes == 3


@pytest.mark.parametrize(
    ("edges", "nodes", "message"),
    [
        (NEW_EDGES, "id,color,words\nu,red,\nv,red,\n", "feature column 'area'"),
        (NEW_EDGES, "id,area,color,words,y\nu,1,red,,p\nv,1,red,,z\n", r"row 3: 'z'.*not a class.*missing=\['z'\]"),
        (NEW_EDGES, "id,area,color,words\nu,big,red,\nv,small,red,\n", "row 2: 'big' is not a number"),
        (NEW_EDGES, "id,area,color,words\nu,1,1,\nv,1,2,\n", "none of the categories"),
        (NEW_EDGES, "id,area,color,words\nu,1,red,[1 2]\nv,1,red,\n", "not a vector of 3 numbers"),
        (NEW_EDGES, None, "nodes="),
        ("from,to,kind,cost\na,b,road,1\n", TRAINING_NODES, "has edge weights"),
        ("from,to,weight,cost\na,b,1,1\n", TRAINING_NODES, "feature column 'kind'"),
    ],
)
def test_incompatible_tables_are_rejected(read_texts, trained_on, edges, nodes, message):
    with pytest.raises(ValueError, match=message):
        read_texts(edges, nodes, "y", like=trained_on)


def test_types_are_not_inferred_again(read_columns):
    like = read_columns({"zone": "1 2 3", "element": "Na Cl K", "y": "AA Aa aa"}, categories="zone")
    graph = read_columns({"zone": "3.0 2", "element": "Na Na", "y": "aa aa"}, like=like)
    assert graph.x.tolist() == [[0, 0, 1, 0, 0, 1], [0, 1, 0, 0, 0, 1]]
    assert graph.y.tolist() == [2, 2]


def test_targets_are_matched_by_name(read_texts):
    like = read_texts("0 1\n", "id,f,p,q\n0,1,0.5,1\n1,2,3,4\n", ["p", "q"])
    graph = read_texts("0 1\n", "id,q,f\n0,7,1\n1,8,1\n", ["q", "p"], like=like)
    torch.testing.assert_close(graph.y, torch.tensor([[torch.nan, 7], [torch.nan, 8]]), equal_nan=True)


def test_graph_without_features_fixes_the_node_order(read_texts):
    like = read_texts("from,to\na,b\nb,c\n", "id,y\na,p\nb,q\nc,q\n", "y")
    graph = read_texts("from,to\nc,a\n", "id,y\nc,q\na,p\nb,\n", "y", like=like)
    assert list(get_labels(graph).items()) == [("a", "p"), ("b", None), ("c", "q")]
    assert format_edges(graph) == "a c, c a"
    assert read_texts("from,to\nc,b\nb,a\n", like=like).node_ids == like.node_ids
    assert read_texts("from,to\nz,b\nb,a\n", like=like).node_ids == ("z", "b", "a")


def test_features_without_columns_are_rejected(read_texts, trained_on):
    with pytest.raises(ValueError, match="its columns is None"):
        read_texts(TRAINING_EDGES, TRAINING_NODES, like=trained_on.replace(x=2 * trained_on.x))


def test_molecules_reuse_the_classes(read_texts):
    like = read_texts("smiles,y\nC,inert\nO,safe\nN,toxic\n", label="y")
    assert read_texts("smiles,y\nCC,toxic\n", label="y", like=like).y.tolist() == [2]
    assert read_texts("smiles\nCC\n", label="y", like=like).class_names == like.class_names
