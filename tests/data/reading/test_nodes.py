import pandas as pd
import pytest

from gnnlab import read_graph
from tests.data.reading.helpers import (
    get_labels,
)

RING = "from,to\n0,1\n1,2\n2,3\n3,0\n"
EXPECTED_LABELS = {"2": "a", "0": "b", "3": "a", "1": "b"}


@pytest.mark.parametrize(
    ("nodes", "options"),
    [
        (",user_id,y\n0,2,a\n1,0,b\n2,3,a\n3,1,b\n", {}),
        (",user_id,y\n3,2,a\n1,0,b\n0,3,a\n2,1,b\n", {}),
        ("Unnamed: 0,y,userId\n0,a,2\n1,b,0\n2,a,3\n3,b,1\n", {}),
        ("row,id,y\n0,2,a\n1,0,b\n2,3,a\n3,1,b\n", {}),
        ("user,rank,y\n2,0,a\n0,1,b\n3,2,a\n1,3,b\n", {}),
        ("id,spouse_id,y\n2,0,a\n0,2,b\n3,1,a\n1,3,b\n", {}),
        (",size,y\n2,0.5,a\n0,0.5,b\n3,0.5,a\n1,1,b\n", {}),
        (",user,y\n0,2,a\n1,0,b\n2,3,a\n3,1,b\n", {"node_id": "user"}),
        (",user,y\n2,0,a\n0,1,b\n3,2,a\n1,3,b\n", {"node_id": 0}),
    ],
)
def test_labels_are_joined_by_id_and_not_by_row_number(read_texts, nodes, options):
    assert get_labels(read_texts(RING, nodes, "y", **options)) == EXPECTED_LABELS


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (",user,y", "node_id=0 or node_id='user'"),
        ("row,user,y", "node_id='row' or node_id='user'"),
        ("id,user_id,y", "node_id='id' or node_id='user_id'"),
        ("node,id,y", "node_id='id' or node_id='node'"),
    ],
)
def test_two_plausible_id_columns_are_rejected(read_texts, header, message):
    with pytest.raises(ValueError, match=message):
        read_texts(RING, header + "\n0,2,a\n1,0,b\n2,3,a\n3,1,b\n", "y")


def test_row_numbers_do_not_replace_an_incomplete_id_column(read_texts):
    with pytest.raises(ValueError, match=r"unknown node '0'.*'user_id'"):
        read_texts(RING, ",user_id,y\n0,2,a\n1,4,b\n2,3,a\n3,1,b\n", "y")


def test_dataframe_index_competes_with_id_columns():
    edges = pd.DataFrame([(0, 1), (1, 2)])
    nodes = pd.DataFrame({"y": ["a", "b", "b"], "user": [2, 0, 1]})
    with pytest.raises(ValueError, match="node_id='index' or node_id='user'"):
        read_graph(edges, nodes, "y")
    assert get_labels(read_graph(edges, nodes, "y", node_id="index"))[0] == "a"
    assert get_labels(read_graph(edges, nodes.rename(columns={"user": "user_id"}), "y"))[2] == "a"
    assert get_labels(read_graph(edges, nodes[["user", "y"]], "y"))[2] == "a"


@pytest.mark.parametrize(
    ("edges", "nodes", "expected"),
    [
        ("from,to\n10,20.0\n20,30.0\n", None, ("10", "20", "30")),
        ("from,to\n10,20\n", "id\n20.0\n10.0\n", ("20", "10")),
        ("from,to\n1.0,2.0\n", None, ("1.0", "2.0")),
        ("from,to\n1,1.0\n1.0,1.10\n", None, ("1", "1.0", "1.10")),
    ],
)
def test_integer_ids_formatted_as_floats(read_texts, edges, nodes, expected):
    assert read_texts(edges, nodes).node_ids == expected


def test_ids_that_differ_only_in_case_are_distinct_and_reported(read_texts):
    graph = read_texts("from,to\nAnn,bob\nbob,ann\n")
    assert graph.num_nodes == 3
    assert "'Ann', 'ann' differ only in case" in graph.notes["Notes"]
