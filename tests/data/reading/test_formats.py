import bz2
import gzip
import io
import lzma

import networkx as nx
import pandas as pd
import pytest

from gnnlab import read_graph
from tests.data.reading.helpers import (
    EDGES,
    NODES,
    assert_is_sample_graph,
    format_edges,
    get_edge_weights,
    get_labels,
)
from tests.helpers import build_dense_adjacency


@pytest.mark.parametrize(("extension", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_tables(write_file, extension, module):
    edges = write_file(f"roads.csv.{extension}", module.compress(EDGES.encode()))
    nodes = write_file(f"towns.CSV.{extension}", module.compress(NODES.encode()))
    graph = read_graph(edges, nodes, "topic", directed=True)
    assert_is_sample_graph(graph)
    assert graph.name == "roads"


def parse_sample_table(text, id_columns):
    return pd.read_csv(io.StringIO(text), dtype=dict.fromkeys(id_columns, str), keep_default_na=False)


def test_parquet_tables(tmp_path):
    pytest.importorskip("pyarrow")
    parse_sample_table(EDGES, ["source", "target"]).to_parquet(tmp_path / "edges.parquet")
    parse_sample_table(NODES, ["id"]).set_index("id").to_parquet(tmp_path / "nodes.parquet")
    assert_is_sample_graph(read_graph(tmp_path / "edges.parquet", tmp_path / "nodes.parquet", "topic", directed=True))


def test_workbook_sheets_are_selected_by_name(tmp_path):
    pytest.importorskip("openpyxl")

    def write_workbook(node_sheet, edge_sheet):
        with pd.ExcelWriter(tmp_path / "book.xlsx") as writer:
            parse_sample_table(NODES, ["id"]).to_excel(writer, sheet_name=node_sheet, index=False, startrow=2)
            writer.sheets[node_sheet]["A1"] = "A title"
            parse_sample_table(EDGES, ["source", "target"]).to_excel(writer, sheet_name=edge_sheet, index=False)
        return tmp_path / "book.xlsx"

    path = write_workbook("Nodes", "Edge list")
    assert_is_sample_graph(read_graph(path, path, "topic", directed=True))
    with pytest.raises(ValueError, match=r"'Sheet1', 'Sheet2'.*sheet_name="):
        read_graph(write_workbook("Sheet1", "Sheet2"))


@pytest.mark.parametrize("graph_class", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize(
    ("name", "write"),
    [("g.graphml", nx.write_graphml), ("g.gexf", nx.write_gexf), ("g.gml", nx.write_gml), ("g.gml.gz", nx.write_gml)],
)
def test_graph_files_keep_attributes_direction_and_isolated_nodes(tmp_path, graph_class, name, write):
    G = graph_class()
    G.add_nodes_from([("7", {"age": 3.5, "kind": "cat"}), ("8", {"age": 1.5, "kind": "dog"}), ("9", {"age": 2.0})])
    G.add_node("10", kind="cat")
    G.add_edges_from([("8", "7", {"weight": 2.5}), ("7", "9", {})])
    write(G, tmp_path / name)
    graph = read_graph(tmp_path / name, label="kind")
    assert get_labels(graph) == {"7": "cat", "8": "dog", "9": None, "10": "cat"}
    assert graph.x[:, 0].tolist() == pytest.approx([3.5, 1.5, 2, 7 / 3])
    assert graph.num_features == 1
    assert graph.edge_attr is None
    assert get_edge_weights(graph) == {
        (u, v): weight for u, v, weight in G.to_directed().edges(data="weight", default=1)
    }
    assert read_graph(tmp_path / name, directed=False).num_edges == 4


def test_gml_without_labels(write_file):
    path = write_file("g.gml", "graph [ node [ id 1 value 0 ] node [ id 2 value 1 ] edge [ source 2 target 1 ] ]")
    assert get_labels(read_graph(path, label="value")) == {1: 0, 2: 1}


def test_adjacency_list_with_node_table(write_file):
    path = write_file("g.adjlist", "# comment\na b c\nb c\nd\n")
    assert format_edges(read_graph(path, directed=True)) == "a b, a c, b c"
    graph = read_graph(path, write_file("nodes.csv", "id,y\nd,p\nc,q\nb,p\na,q\n"), "y")
    assert get_labels(graph) == {"d": "p", "c": "q", "b": "p", "a": "q"}
    assert graph.num_edges == 6


def test_exported_graphml_is_restored(read_texts, tmp_path):
    nx.write_graphml(read_texts(EDGES, NODES, "topic", directed=True).to_networkx(), tmp_path / "g.graphml")
    assert_is_sample_graph(read_graph(tmp_path / "g.graphml"))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("coordinate real general\n% note\n4 4 2\n1 2 0.5\n3 1 2\n", {("1", "2"): 0.5, ("3", "1"): 2}),
        ("coordinate pattern symmetric\n4 4 1\n2 1\n", {("1", "2"): 1, ("2", "1"): 1}),
    ],
)
def test_matrix_market(write_file, content, expected):
    path = write_file("g.mtx", "%%MatrixMarket matrix " + content)
    graph = read_graph(path)
    assert get_edge_weights(graph) == expected
    assert graph.num_nodes == 4
    with pytest.raises(ValueError, match="unknown node '4'"):  # a table numbered from 0 is off by one
        read_graph(path, write_file("nodes.csv", "id\n0\n1\n2\n3\n"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.mtx", "%%MatrixMarket matrix coordinate real general\n2 3 1\n1 2 1\n", "square"),
        ("g.txt", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 1\n", "extension .mtx"),
        ("g.gml", "graph [ ]", "no nodes"),
        ("g.json", "{}", "cannot read the .json file"),
        *[(name, "<broken", f"{name} is not a valid") for name in ("g.mtx", "g.graphml", "g.gml", "g.csv.gz")],
    ],
)
def test_invalid_files_are_named(write_file, name, content, message):
    with pytest.raises(ValueError, match=message):
        read_graph(write_file(name, content))


@pytest.mark.parametrize("node_count", [3, 4, 12])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("header", "index"), [(False, False), (True, False), (True, True)])
@pytest.mark.parametrize("prefix", ["", "n"])
def test_adjacency_matrices_match_networkx(read_texts, node_count, directed, header, index, prefix):
    G = nx.path_graph([f"{prefix}{node}" for node in range(node_count)], nx.DiGraph if directed else nx.Graph)
    G.edges[f"{prefix}0", f"{prefix}1"]["weight"] = 2.5
    frame = nx.to_pandas_adjacency(G)
    for graph in (read_texts(frame.to_csv(header=header, index=index)), read_graph(frame)):
        assert graph.num_nodes == node_count
        assert build_dense_adjacency(graph).T.tolist() == frame.to_numpy().tolist()
    assert graph.node_ids == tuple(G)


def test_square_tables_that_are_not_clearly_matrices(read_texts):
    assert read_texts("1 2 5\n2 3 4\n3 1 7\n").num_edges == 6
    ambiguous = "1 1 0 2\n3 1 0 0\n0 2 1 1\n1 0 0 1\n"
    with pytest.raises(ValueError, match="matrix=True or matrix=False"):
        read_texts(ambiguous)
    assert read_texts(ambiguous, matrix=True).num_edges == 10
    assert read_texts(ambiguous, matrix=False, directed=True).num_edges == 4
    with pytest.raises(ValueError, match="not square"):
        read_texts("1 0 0 1 1\n0 1 0 0 1\n1 1 1 0 0\n")
