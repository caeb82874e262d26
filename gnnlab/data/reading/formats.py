"""Convert the formats that hold a whole graph to an edge table and a node table. networkx and SciPy parse them."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from gnnlab.data.reading.files import get_extension, load_file
from gnnlab.data.reading.tables import Table


@dataclass(frozen=True)
class GraphTables:
    edges: Table  # its first two columns are the endpoints
    nodes: Table  # its first column holds the ids
    is_directed: bool


def load_networkx_file(path: Path, directed: bool | None) -> Any:
    """Parse a file with one of `files.NETWORKX_EXTENSIONS`. Only an adjacency list does not state its direction."""
    import networkx as nx

    loaders = {
        ".graphml": nx.read_graphml,
        ".gexf": nx.read_gexf,
        ".gml": _load_gml,
        ".adjlist": lambda file: nx.read_adjlist(file, create_using=nx.DiGraph if directed else nx.Graph),
    }
    return load_file(path, loaders[get_extension(path)])


def _load_gml(file: IO[bytes]) -> Any:
    """GML's `label` attribute is optional, and names the nodes only if it is unique."""
    import networkx as nx

    G = nx.read_gml(file, label=None)
    names = nx.get_node_attributes(G, "label")
    return nx.relabel_nodes(G, names) if len(set(names.values())) == len(G) else G


def convert_networkx_graph(G: Any, name: str) -> GraphTables:
    if len(G) == 0:
        raise ValueError(f"{name} has no nodes.")
    node_attributes = [G.graph.get("node_default", {}) | attributes for _, attributes in G.nodes(data=True)]
    if all(str(attributes.get("label")) == str(node) for node, attributes in zip(G, node_attributes, strict=True)):
        for attributes in node_attributes:  # GEXF and GML repeat the id there
            del attributes["label"]
    edges = list(G.edges(data=True))
    edge_defaults = G.graph.get("edge_default", {})
    if any("weight" in attributes for _, _, attributes in edges):
        edge_defaults = {"weight": 1} | edge_defaults
    edge_attributes = [edge_defaults | attributes for _, _, attributes in edges]
    endpoints = {"source": [edge[0] for edge in edges], "target": [edge[1] for edge in edges]}
    edge_table = _build_table(name, endpoints, edge_attributes)
    node_table = _build_table(name, {"id": list(G)}, node_attributes)
    return GraphTables(edge_table, node_table, G.is_directed())


def _build_table(name: str, ids: Mapping[str, list[Any]], records: list[dict[str, Any]]) -> Table:
    """Put the `ids` columns before the attributes. Drawing styles and networkx's multigraph keys are dropped."""
    import pandas as pd

    attributes = pd.DataFrame(records, dtype=object).drop(columns=["viz", "graphics", "networkx_key"], errors="ignore")
    return Table.from_dataframe(name, pd.concat([pd.DataFrame(ids, dtype=object), attributes], axis=1))


def load_matrix_market(path: Path) -> GraphTables:
    """Parse a .mtx file. Node ids are the file's own row numbers, which start at 1."""
    from scipy.io import mmread

    matrix = load_file(path, lambda file: mmread(file, spmatrix=False))
    if matrix.shape[0] != matrix.shape[1] or matrix.dtype.kind == "c":
        raise ValueError(f"{path.name} must hold a real square matrix, got {matrix.dtype} of shape {matrix.shape}.")
    return convert_matrix(matrix, [str(number) for number in range(1, matrix.shape[0] + 1)], path.name)


def convert_matrix(matrix: Any, node_ids: Sequence[Hashable], name: str) -> GraphTables:
    """Entry [i, j] is the edge i → j. A symmetric matrix is undirected, and a binary one is unweighted."""
    import pandas as pd
    from scipy.sparse import csr_array, triu

    adjacency = csr_array(matrix)
    adjacency.eliminate_zeros()
    is_directed = (adjacency != adjacency.T).nnz > 0
    entries = adjacency.tocoo() if is_directed else triu(adjacency, format="coo")
    ids = np.fromiter(node_ids, dtype=object)
    edges = pd.DataFrame({"source": ids[entries.row], "target": ids[entries.col]}, index=entries.row + 1)
    if (entries.data != 1).any():
        edges["weight"] = entries.data
    nodes = pd.DataFrame({"id": ids}, index=range(1, len(ids) + 1))
    return GraphTables(Table.from_dataframe(name, edges), Table.from_dataframe(name, nodes), is_directed)
