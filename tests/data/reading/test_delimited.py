import re

import pytest

from tests.data.reading.helpers import (
    EDGES,
    NODES,
    assert_is_sample_graph,
    get_edge_weights,
)


def convert_header_to_upper_case(text):
    return re.sub("^.*", lambda line: line[0].upper(), text)


FILE_VARIANTS = {
    "clean": lambda text: text,
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "quoted decimal commas": lambda text: re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', text),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "a byte-order mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "stray spaces": lambda text: text.replace(",", " , ").replace("\n", " \n "),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n,,\n\n"),
    "a title": lambda text: "My data, as of March\n\n" + text,
    "a padded title": lambda text: "My data,,\n,,\n" + text,
    "Excel's separator line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "comments": lambda text: "# made by hand, with care\n" + text + "# the end\n",
    "trailing separators": lambda text: text.replace("\n", ",,\n"),
    "an empty first column": lambda text: re.sub(r"(?m)^(?=.)", ",", text),
    "an accountant's minus": lambda text: text.replace("-3", "(3)"),
    "a code fence": lambda text: f"```csv\n{text}```\n",
    "an accent stored apart": lambda text: text.replace("NA,Sã", "NA,Sa\u0303"),
    "upper-case names": convert_header_to_upper_case,
    "everything quoted": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "the header again": lambda text: text + text.split("\n")[0],
    "a real minus and another case": lambda text: text.replace("-3", "−3").replace("4,red,a", "4,RED,a"),
}


@pytest.mark.parametrize("variant", FILE_VARIANTS)
def test_file_variants_give_the_same_graph(read_texts, variant):
    assert_is_sample_graph(
        read_texts(FILE_VARIANTS[variant](EDGES), FILE_VARIANTS[variant](NODES), "topic", directed=True)
    )


def test_columns_without_header_are_indexed(read_texts):
    assert_is_sample_graph(read_texts(EDGES.split("\n", 1)[1], NODES.split("\n", 1)[1], 3, directed=True))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Nodes: 3\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n", {("1", "2"): 1, ("2", "3"): 1}),
        ("#list\na  b # first\n\n b\tc\n#c d\n", {("a", "b"): 1, ("b", "c"): 1}),
        ("1 2 0,5\n2 3 1,5\n", {("1", "2"): 0.5, ("2", "3"): 1.5}),
        ("My list of edges\n1 2\n2 3\n", {("1", "2"): 1, ("2", "3"): 1}),
        ("from,to\n#python,#java\n", {("#python", "#java"): 1}),
        ("#src,dst\nx,y\n", {("x", "y"): 1}),
        ("Target_ID,Source_ID\nx,y\n", {("y", "x"): 1}),
        ("user,item\n1,2\n", {("1", "2"): 1}),
        ("a,b", {("a", "b"): 1}),
        ('from,to\n"Rio, RJ","two\nlines"\n', {("Rio, RJ", "two\nlines"): 1}),
        ("from,to\n" + "a,b\n" * 300 + "a," + "long" * 9, {("a", "b"): 1, ("a", "long" * 9): 1}),
        ("from,to\nnode-000001,node-000002\n", {("node-000001", "node-000002"): 1}),
        ("from;to;weight\na;b;1.234,5\n", {("a", "b"): 1234.5}),
    ],
)
def test_edge_list_layouts(read_texts, text, expected):
    assert get_edge_weights(read_texts(text, directed=True)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("user1,user2\nuser2,user3\n", "user1 user2, user2 user3"),
        ("gene3,gene4\ngene1,gene2\ngene2,gene3\n", "gene3 gene4, gene1 gene2, gene2 gene3"),
        ("% sym\n% 2 3 3\n1 2\n2 3\n", "1 2, 2 3"),
        ("# ,source,target\n1,a,b\n2,b,c\n", "a b, b c"),
        ("1 2\n2\t3\n3\t4\n", "1 2, 2 3, 3 4"),
        ("1\t2 0.5\n2\t3 0.7\n", "1 2, 2 3"),
        ("1 2\t\n2 3\t\n", "1 2, 2 3"),
        ("a b #checked\nb c\n", "a b, b c"),
        ("source,\ttarget\na,\tb\n", "a b"),
        ("0 1 {'weight': 4}\n1 2 {'weight': 5}\n", "0 1, 1 2"),
        ("a b {}\nb c {}\n", "a b, b c"),
        ("a -> b\nb -> c\n", "a b, b c"),
        ("Friendship network 2024\n1 2\n2 3\n", "1 2, 2 3"),
        ("NA,7\n007,7\n", "NA 7, 007 7"),
        ("a,b,0.5\nc,d,2\n", "a b, c d"),
    ],
)
def test_edges_headers_and_titles_are_distinguished(read_texts, text, expected):
    graph = read_texts(text, directed=True)
    assert set(get_edge_weights(graph)) == {tuple(pair.split()) for pair in expected.split(", ")}
    assert graph.edge_attr is None


@pytest.mark.parametrize(
    ("edges", "nodes", "options", "message"),
    [
        ("Title\n\n" + EDGES + "\n7,na,1\n", NODES, {}, r"edges.csv, row 8: unknown node 'na'.*Is it 'NA'"),
        (EDGES, NODES + "7,1,red,a\n", {}, r"nodes.csv, row 7: duplicate node id '7'.*Row 3"),
        (EDGES, NODES.replace("2.25", "tall"), {}, r"nodes.csv, row 3: 'tall' is not a number.*'size'"),
        (EDGES, NODES.replace("2.25", "inf"), {}, r"row 3: 'inf' is not a number"),
        (EDGES, NODES, {"label": "subject"}, r"label='subject' is not a column.*'topic'"),
        (EDGES, NODES, {"label": "topic", "features": ["Topic"]}, "includes the label"),
        (EDGES, NODES + "Total,4.75,,\n", {}, "row 7: 'Total' looks like a row of totals"),
        (EDGES, None, {"label": "topic"}, "nodes="),
        (EDGES + "7,,1\n", None, {}, "row 5: the column 'target' is empty"),
        (EDGES + "7,NA,-1\n", None, {}, "row 5: .*weight=False"),
        (EDGES + "7,NA,heavy\n", None, {}, "row 5: 'heavy'"),
        (EDGES + "7,Rio, RJ,1\n", None, {}, "row 5: it has more cells"),
        (EDGES + "7,NA,1\n" * 300 + "7,Rio, RJ,1\n", None, {}, "row 305: it has more cells"),
        (EDGES + '7,"Rio,1\n', None, {}, "never closed"),
        ("a,b\nc,d\n", None, {}, "header=True or header=False"),
        ("from;to;weight\na;b;1,234\n", None, {}, "row 2: '1,234'.*decimal="),
        ("x,y,z\n1,2,3\n", None, {}, "source= and target="),
        (EDGES.encode("cp1252"), None, {}, "encoding="),
        ("\n\n", None, {}, "empty"),
        ("# only this\n", None, {}, "empty"),
        ("from,to\n", None, {}, "no edges"),
    ],
)
def test_invalid_input_error_names_file_and_row(read_texts, edges, nodes, options, message):
    with pytest.raises(ValueError, match=message):
        read_texts(edges, nodes, **options)


@pytest.mark.parametrize(
    ("edges", "nodes", "message"),
    [
        ("Network 2024\n1 2\n2 3\n", None, "row 1: .*a title"),
        ("Friends, 2024\nperson,friend\n1,2\n2,3\n", None, "row 1: .*a title"),
        ("Boston Chicago\nNew York Boston\nChicago Denver\n", None, "row 2: it has 3 cells"),
        ("caller,callee,start,end\na,b,09:00,09:05\nb,c,10:00,10:10\n", None, "header=|source="),
        ("ann,bob\ncy,di\n", "id\nAnn\nBob\ncy\ndi\n", "row 1: unknown node 'ann'"),
        ("1,2\n2,3\n", "student,grade\n1,3\n2,1\n4,2\n", "unknown node '3'"),
        ("a,b\n", "person,2020,2021\na,1,2\nb,3,4\n", "header=True"),
        ("a,b\n", "id;f;g\na;1,234;1.2\nb;2,345;1.3\n", "decimal="),
    ],
)
def test_ambiguous_files_are_rejected(read_texts, edges, nodes, message):
    with pytest.raises(ValueError, match=message):
        read_texts(edges, nodes)


def test_option_named_in_error_resolves_it(read_texts):
    assert read_texts("a,b\nc,d\n", header=False).num_nodes == 4
    assert read_texts("a,b\nc,d\n", header=True).num_nodes == 2
    assert [read_texts("from;to;w\na;b;1,500\n", decimal=mark).edge_weight[0] for mark in ",."] == [1.5, 1500]
    assert get_edge_weights(read_texts("x,y,z\n1,2,3\n", source="z", target="x", weight="y", directed=True)) == {
        ("3", "1"): 2
    }
    assert read_texts(EDGES.encode("utf-16"), encoding="utf-16").node_ids[-1] == "São Paulo"
    assert read_texts(EDGES + "7,007,-1\n", weight=False, directed=True).edge_attr.min() == -1
    assert read_texts(EDGES, NODES.replace("2.25", "tall"), "topic", categories="size").num_features == 7
