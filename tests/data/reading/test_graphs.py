import re

import pandas as pd
import pytest
import torch

import gnnlab
from gnnlab import read_graph
from gnnlab.data import download
from gnnlab.graph.card import collect_facts
from tests.data.reading.helpers import (
    EDGES,
    NODES,
    assert_is_sample_graph,
    get_edge_weights,
)


def test_dataframes_give_the_same_graph_and_keep_id_types(read_texts, tmp_path):
    read_texts(EDGES, NODES)
    edges, nodes = (
        pd.read_csv(tmp_path / name, dtype=str, keep_default_na=False) for name in ("edges.csv", "nodes.csv")
    )
    assert_is_sample_graph(read_graph(edges, nodes.set_index("id"), "topic", directed=True))
    graph = read_graph(pd.DataFrame([(2, 0), (0, 1)]), pd.DataFrame({"y": [1, None, 0], "f": [0.5, 1, 2]}), "y")
    assert (graph.node_ids, graph.class_names, graph.y.tolist()) == ((0, 1, 2), (0, 1), [1, -1, 0])
    assert graph.x.tolist() == [[0.5], [1], [2]]
    assert set(get_edge_weights(graph)) == {(2, 0), (0, 2), (0, 1), (1, 0)}


def test_duplicate_edges_are_merged_and_reported(read_texts):
    edges = "from,to,weight,kind\na,b,1,road\na,b,2,rail\nb,a,2.5,road\nc,c,4,road\n"
    nodes = "id,Full Name,born,topic_id,topic,income\n"
    nodes += "a,A,2001-02-03,1,x,1000\nb,B,2002-02-03,1,x,\nc,C,2003-01-01,2,y,3000\n"
    graph = read_texts(edges, nodes + "d,D,2004-01-01,2,y,2000\n", "topic")
    assert get_edge_weights(graph) == {("a", "b"): 3, ("b", "a"): 3, ("c", "c"): 4}
    assert graph.edge_attr.tolist() == [[1, 1], [1, 1], [0, 1]]
    assert graph.x[:, 0].tolist() == pytest.approx([-(2**0.5), 0, 2**0.5, 0])
    assert graph.num_features == 1
    card = collect_facts(graph)
    assert card["Nodes"] == "4 (2 isolated)"
    assert "1 self-loops" in card["Edges"]
    assert card["Merged"].startswith("2 dup")
    assert all(name in card["Left out"] for name in ("Full Name", "born", "topic_id"))
    assert card["Sizes"] == "x: 2, y: 2"
    assert "1 missing" in card["Notes"]
    assert "scaled" in card["Notes"]
    assert "drawn" in card["Split"]
    assert "homophily 1.00" in card["Classes"]
    assert read_texts(edges, nodes, "topic", features=["full name", "income"], scale=False).x[0].tolist() == [
        1,
        0,
        0,
        1000,
    ]


def test_single_node_without_edges(read_texts):
    graph = read_texts("from,to\n", "id\nSão Paulo\n")
    assert (graph.node_ids, graph.num_edges) == (("São Paulo",), 0)


def test_unusual_node_tables(read_texts):
    assert read_texts("a,b\n", "id\tf\tg\na\t1.200\t1,5\nb\t950\t2,5\n", scale=False).x.tolist() == [
        [1200, 1.5],
        [950, 2.5],
    ]
    assert read_texts("a,b\n", "z,p\na,p\nb,q\n").node_ids == ("z", "a", "b")
    assert read_texts("a,b\n", "Node list\nid y\na 1\nb 1.0\nc 2\n", "y").y.tolist() == [0, 0, 1]
    assert read_texts("a,b\n", "a,5,door\nb,6,node\n", -1).class_names == ("door", "node")
    assert read_texts("a,b\nc,d\n", "id,y\na,5%\nb,\nc,\nd,\n", "y", header=False).y[0] == pytest.approx(0.05)
    assert read_texts("a,b\n", "id,zip,customerid,mass index,gone\na,01234,7,21,NA\nb,90210,8,25,NA\n").x.tolist() == [
        [21],
        [25],
    ]
    nodes = pd.DataFrame({"size": pd.Categorical([10, 20, None]), "y": [1, 2, None]})
    graph = read_graph(pd.DataFrame([(0, 1)]), nodes, "y")
    assert graph.x.tolist() == [[1, 0], [0, 1], [0, 0]]
    assert gnnlab.fit(gnnlab.models.MLP(2, 2), graph, epochs=1).predictions().label.tolist() == [1, 2, None]


def test_markup_in_ids_and_classes_stays_text(read_texts):
    graph = read_texts("from,to\n<b>,007\n", "id,<i>,y\n<b>,1,<u>\n007,2,no\n", "y")
    table = gnnlab.fit(gnnlab.models.GCN(1, 2), graph, epochs=1).predictions()
    assert table.label.to_dict() == {"<b>": "<u>", "007": "no"}
    assert set(table.predicted) <= {"<u>", "no"}
    assert not re.search("<[biu]>", graph._repr_html_())


def test_facebook_tables_load_and_train(downloaded, tmp_path):
    reference = downloaded("facebook")
    for name, content in download.fetch_files("facebook").items():
        (tmp_path / name).write_bytes(content)
    graph = read_graph(tmp_path / "facebook_edges.csv", tmp_path / "facebook_target.csv", "page_type")
    assert torch.equal(graph.y, reference.y)
    assert graph.num_edges == reference.num_edges + 179
    assert not graph.has_features
    assert gnnlab.fit(gnnlab.models.GCN(graph.num_features, 4), graph, epochs=40).test_accuracy > 0.8  # majority: 0.31


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decimal": ";"}, "decimal must be"),
        ({"separator": "::"}, "separator must be"),
        ({"source": "source"}, "both source= and target="),
        ({"graphs": pd.DataFrame({"graph": [0]})}, "graphs= needs graph="),
        ({"features": "size"}, "nodes="),
    ],
)
def test_invalid_options_are_named(read_texts, options, message):
    with pytest.raises(ValueError, match=message):
        read_texts(**options)
