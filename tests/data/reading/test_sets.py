import pytest

from tests.data.reading.helpers import (
    format_split,
    get_edge_weights,
)

SET_EDGES = "g,from,to\nB,1,2\nA,1,2\nB,2,3\n"
SET_NODES = "g,id,size,y\nB,1,10,big\nA,2,20,small\nB,2,30,\nA,1,40,small\nB,3,50,big\nC,1,60,small\n"
EXPECTED_EDGES = {(("B", "1"), ("B", "2")), (("A", "1"), ("A", "2")), (("B", "2"), ("B", "3"))}


def test_node_ids_repeat_between_interleaved_graphs(read_texts):
    graph = read_texts(SET_EDGES, SET_NODES, "y", graph="g", directed=True)
    assert list(graph.graph_ids) == ["B", "A", "C"]
    assert graph.graph_index.tolist() == [0, 0, 0, 1, 1, 2]
    assert graph.x[:, 0].tolist() == [10, 30, 50, 20, 40, 60]
    assert set(get_edge_weights(graph)) == EXPECTED_EDGES
    assert graph.y.tolist() == [0, 1, 1]
    assert graph.train_mask.any()


def test_label_and_split_in_the_edge_table(read_texts):
    edges = "g,from,to,y,split\nB,1,2,0.5,train\nA,1,2,1.5,test\nB,2,3,0.5,train\n"
    graph = read_texts(edges, label="y", graph="g", directed=True)
    assert set(get_edge_weights(graph)) == EXPECTED_EDGES
    assert graph.y.tolist() == [[0.5], [1.5]]
    assert format_split(graph) == "te"
    assert graph.edge_attr is None
    assert not graph.has_features


def test_label_in_a_graph_table(read_texts, write_file):
    graph_table = write_file("graphs.csv", "g,kind,split\nA,p,test\nB,q,train\n")
    graph = read_texts(SET_EDGES, SET_NODES, "kind", graph="g", graphs=graph_table, features="size")
    assert graph.y.tolist() == [1, 0, -1]
    assert format_split(graph) == "te-"


def test_like_applies_to_sets(read_texts):
    like = read_texts(SET_EDGES, SET_NODES, "y", graph="g")
    graph = read_texts("g,from,to\nZ,1,2\n", "size,id,g\n5,1,Z\n6,2,Z\n", "y", graph="g", like=like)
    assert graph.x.tolist() == [[5], [6]]
    assert graph.y.tolist() == [-1]
    with pytest.raises(ValueError, match="graph="):
        read_texts("from,to\n1,2\n", "size,id\n5,1\n6,2\n", like=like)


@pytest.mark.parametrize(
    ("edges", "nodes", "options", "message"),
    [
        (SET_EDGES, SET_NODES + "B,4,1,small\n", {"graph": "g"}, "row 8: 'y' is 'small', but 'big'"),
        (SET_EDGES + "A,1,3\n", SET_NODES, {"graph": "g"}, "row 5: unknown node '3 in graph A'"),
        (SET_EDGES, SET_NODES + ",4,1,big\n", {"graph": "g"}, "row 8: the column 'g' is empty"),
        (SET_EDGES, SET_NODES, {}, "duplicate node id.*graph="),
        (SET_EDGES.replace("g,", "graph_id,"), None, {}, "graph='graph_id'.*graph=False"),
    ],
)
def test_invalid_sets_are_rejected(read_texts, edges, nodes, options, message):
    with pytest.raises(ValueError, match=message):
        read_texts(edges, nodes, "y", **options)


def test_graph_column_only_in_the_node_table(read_texts):
    nodes = "id,g,y\n1,A,p\n2,B,q\n3,A,p\n"
    graph = read_texts("from,to\n3,1\n", nodes, "y", graph="g", directed=True)
    assert graph.node_ids == ("1", "3", "2")
    assert graph.graph_index.tolist() == [0, 0, 1]
    assert set(get_edge_weights(graph)) == {("3", "1")}
    with pytest.raises(ValueError, match="row 3: the edge joins nodes of two different graphs"):
        read_texts("from,to\n3,1\n1,2\n", nodes, "y", graph="g")
