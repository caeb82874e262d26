import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gnnlab import read_graph
from tests.data.reading.helpers import (
    format_edges,
    get_edge_weights,
)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (",0,1\n0,7,8\n1,8,9\n", {}, "7 8, 8 9"),
        (",0,1\n0,a,b\n1,b,c\n2,c,a\n", {}, "a b, b c, c a"),
        ("0,1\na,b\nb,c\n", {}, "a b, b c"),
        ("0,1\n7,8\n8,9\n", {"header": True}, "7 8, 8 9"),
        (",caller,callee\n0,7,8\n1,8,9\n", {}, "7 8, 8 9"),
        ("0,21,22\n1,22,25\n2,25,21\n3,21,23\n", {}, "21 22, 21 23, 22 25, 25 21"),
        ("1,a,b\n2,b,c\n3,a,c\n", {}, "a b, a c, b c"),
        ("0,0,1\n1,0,2\n2,1,2\n3,2,3\n", {"source": 1, "target": 2}, "0 1, 0 2, 1 2, 2 3"),
        ("3,21,22\n4,22,25\n9,25,21\n", {"source": 1, "target": 2}, "21 22, 22 25, 25 21"),
        ("5 6 1262304000\n6 7 1262390400\n5 6 1293840000\n", {}, "5 6, 6 7"),
        ("5 6 1262304000000\n6 7 1262390400000\n", {}, "5 6, 6 7"),
        ("5 6 20240131\n6 7 20240229\n", {}, "5 6, 6 7"),
        ("from,to,time\n5,6,1262304000\n", {}, "5 6"),
    ],
)
def test_row_numbers_and_timestamps_are_neither_endpoints_nor_weights(read_texts, text, options, expected):
    graph = read_texts(text, directed=True, **options)
    assert format_edges(graph) == expected
    assert graph.edge_weight is None
    assert graph.edge_attr is None


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("0 1 3\n1 2 1\n2 3 2\n3 0 2\n", {}, [2, 3, 1, 2]),
        (",0,1,2\n0,7,8,0.5\n1,8,9,2\n", {}, [0.5, 2]),
        ("5 6 2 1262304000\n6 7 3 1262390400\n", {}, [2, 3]),
        ("5 6 1024000000\n", {"weight": 2}, [1024000000]),
        ("5 6 1999\n", {"weight": 2}, [1999]),
        ("1 book 5\n2 film 1\n3 film 4\n1 game 5\n", {}, [5, 1, 4, 5]),
    ],
)
def test_weights_without_header(read_texts, text, options, expected):
    assert read_texts(text, directed=True, **options).edge_weight.tolist() == expected


@pytest.mark.parametrize("header", ["", "head,relation,tail\n", "Subject,Predicate,Object\n"])
def test_relations_of_triples_are_edge_features(read_texts, header):
    graph = read_texts(header + "rome,in,italy\nitaly,borders,france\nparis,in,france\n", directed=True)
    assert format_edges(graph) == "italy france, paris france, rome italy"
    assert [column.category for column in graph.edge_columns] == ["borders", "in"]
    assert graph.edge_attr.sum(0).tolist() == [1, 2]


def test_edge_type_in_the_third_column_is_an_edge_feature(read_texts):
    graph = read_texts("rome,italy,in\nitaly,france,borders\nparis,france,in\n", directed=True)
    assert format_edges(graph) == "italy france, paris france, rome italy"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,0,1\n1,0,2\n2,1,2\n3,2,3\n", "source=0, target=1 or source=1, target=2"),
        ("ann,likes,tea\nbob,likes,jam\n", "source=0, target=1 or source=0, target=2"),
        ("1,cites,2\n2,cites,3\n3,cites,1\n", "source=0, target=1 or source=0, target=2"),
        ("3,21,22\n4,22,25\n9,25,21\n", "source=0, target=1 or source=1, target=2"),
        ("0,21,31\n1,21,32\n2,22,31\n", "source=0, target=1 or source=1, target=2"),
        ("".join(f"{node} {node % 2} {node * 3 % 7}\n" for node in [5, 1, 2, 6, 4, 3, 1]), "source=0, target=2"),
        ("0,1\n7,8\n8,9\n", "header=True or header=False"),
        ("0,1,2\n" + "".join(f"{node},{node // 2},0.5\n" for node in range(12)), "header=True or header=False"),
        ("5 6 1999\n6 7 2004\n", "weight=2, or weight=False"),
    ],
)
def test_ambiguous_columns_are_rejected(read_texts, text, message):
    with pytest.raises(ValueError, match=message):
        read_texts(text)


def test_node_table_identifies_the_endpoints(read_texts):
    graph = read_texts("ann,likes,tea\nbob,likes,jam\n", "id\nann\nbob\njam\ntea\n", directed=True)
    assert format_edges(graph) == "ann tea, bob jam"


@pytest.mark.parametrize(
    ("types", "options", "expected"),
    [
        (("Directed", "Directed"), {}, "p q, q r"),
        (("Directed", "Directed"), {"directed": False}, "p q, q p, q r, r q"),
        (("Undirected", "Undirected"), {}, "p q, q p, q r, r q"),
        (("Undirected", "Undirected"), {"directed": True}, "p q, q r"),
        (("directed", "undirected"), {}, "p q, q r, r q"),
    ],
)
def test_gephi_type_column_sets_the_direction(read_texts, types, options, expected):
    graph = read_texts("Source,Target,Type,Id,Label,Weight\np,q,{},0,,1\nq,r,{},1,,2\n".format(*types), **options)
    assert format_edges(graph) == expected
    assert graph.edge_attr is None


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(1, 9)), min_size=1), st.booleans())
def test_coalesced_weights_match_a_dense_matrix(rows, directed):
    expected = np.zeros((5, 5))
    for source, target, weight in rows:
        expected[source, target] += weight
    if not directed:
        expected = np.maximum(expected, expected.T)
    graph = read_graph(pd.DataFrame(rows, columns=["from", "to", "weight"]), directed=directed)
    assert get_edge_weights(graph) == {pair: weight for pair, weight in np.ndenumerate(expected) if weight}
    assert graph.num_edges == np.count_nonzero(expected)
