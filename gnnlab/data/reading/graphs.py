"""`read_graph`: your own graph, set of graphs or molecules, from files (notebook 01, and docs/own-graph.md)."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from gnnlab.data.reading import sources
from gnnlab.data.reading.assembly import GraphAssembler
from gnnlab.data.reading.files import NETWORKX_EXTENSIONS, get_extension, strip_compression_extension
from gnnlab.data.reading.formats import GraphTables, convert_networkx_graph, load_networkx_file
from gnnlab.data.reading.options import ColumnKey, Options, Report, convert_to_list
from gnnlab.data.reading.smiles import find_smiles_column, read_molecules
from gnnlab.data.reading.sources import EdgeSource, NodeSource
from gnnlab.data.reading.tables import Table
from gnnlab.graph import Graph
from gnnlab.graph.metadata import METADATA_KEY
from gnnlab.splits import class_split

type ColumnKeys = ColumnKey | Sequence[ColumnKey]


def read_graph(
    edges: Any,
    nodes: Any = None,
    label: ColumnKeys | None = None,
    *,
    like: Graph | None = None,
    directed: bool | None = None,
    source: ColumnKey | None = None,
    target: ColumnKey | None = None,
    weight: ColumnKey | bool | None = None,
    node_id: ColumnKey | None = None,
    graph: ColumnKey | bool | None = None,
    graphs: Any = None,
    split: ColumnKey | bool | None = None,
    matrix: bool | None = None,
    smiles: ColumnKey | None = None,
    skip_invalid: bool = False,
    features: ColumnKeys | None = None,
    edge_features: ColumnKeys | None = None,
    categories: ColumnKeys = (),
    case_sensitive: bool | None = None,
    regression: bool | None = None,
    scale: bool = True,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    missing: Collection[str] | None = None,
    encoding: str = "utf-8-sig",
    seed: int = 0,
) -> Graph:
    """Read a graph from an edge table and an optional node table. Its card lists what was read and decided.

    A table is a DataFrame, or the path of a delimited text, .xlsx or .parquet file. `edges` may also be an adjacency
    matrix, a .mtx, .graphml, .gexf, .gml or .adjlist file, or a table with a SMILES column. Files may be compressed
    (.gz, .bz2, .xz). A column is given by its name in any letter case, or by its index. An option that is None is
    inferred, and where two plausible readings differ, the error names the option to pass.

    Args:
        label: the column of classes, or the columns of regression targets. An empty cell is unlabelled.
        like: a graph whose feature columns, means, scaling, categories, classes and direction to reuse, so that a
            model trained on it applies to the result. The label column may then be absent.
        directed: whether an edge goes only from source to target. By default False, unless the file says otherwise.
        source, target, weight, node_id, smiles: these columns, if they do not have conventional names.
            `weight=False` reads a column named weight as an edge feature.
        graph: the column of graph ids, for a set of graphs. `label` then has one value a graph.
        graphs: with `graph`, an optional table that has one row a graph, and holds the label and the split.
        split: the column of train, val and test, or False to ignore such columns.
        matrix: whether a square table of numbers is an adjacency matrix, whose entry [i, j] is the edge i → j.
        skip_invalid: skip the rows whose SMILES string is invalid, in place of raising an error.
        features, edge_features: the columns to use. By default all but names, ids, dates and copies of the label.
        categories: numeric columns to encode one-hot.
        case_sensitive: whether categories or classes that differ only in letter case are distinct.
        regression: whether a numeric label is a regression target.
        scale: standardise the numeric node features, if one of them exceeds ±100.
        header, separator, decimal, encoding: the format of text files.
        missing: the texts that denote a missing value, in place of NA, N/A, #N/A, NaN, null, ? and the class -1.
        seed: the seed of the 60 / 20 / 20% split that is drawn if the tables give none.
    """
    options = Options(
        labels=convert_to_list(label),
        like=like,
        directed=directed,
        source=source,
        target=target,
        weight=weight,
        node_id=node_id,
        graph=graph,
        split=split,
        matrix=matrix,
        smiles=smiles,
        skip_invalid=skip_invalid,
        features=None if features is None else convert_to_list(features),
        edge_features=None if edge_features is None else convert_to_list(edge_features),
        categories=convert_to_list(categories),
        case_sensitive=case_sensitive,
        regression=regression,
        scale=scale,
        header=header,
        separator=separator,
        decimal=decimal,
        missing=None if missing is None else convert_to_list(missing),
        encoding=encoding,
    )
    if graphs is not None and not options.is_graph_set:
        raise ValueError("graphs= needs graph=, the name of the column of graph ids.")
    report = Report()
    path = Path(edges).expanduser() if isinstance(edges, str | Path) else None
    node_table = None if nodes is None else sources.read_node_table(nodes, "node", options)
    edge_table: Table | GraphTables
    if path is not None and get_extension(path) in NETWORKX_EXTENSIONS:
        G = load_networkx_file(path, options.get_direction())
        if METADATA_KEY in G.graph:
            return _restore_exported_graph(G, path, node_table, options)
        edge_table = convert_networkx_graph(G, path.name)
    else:
        edge_table = sources.read_edge_table(edges, node_table, options, report)

    result = _build_graph(edge_table, node_table, graphs, options, report)
    if like is not None and (like.graph_index is None) != (result.graph_index is None):
        raise ValueError(
            "The graph passed as like= and the tables must both be sets of graphs, or neither. See graph=."
        )
    name = "Your graph" if path is None else strip_compression_extension(path).stem
    result = result.replace(name=name, notes=report.format_rows())
    if result.split or not result.labelled.any():
        return result
    return class_split(result, 0.6, 0.2, seed)


def _restore_exported_graph(G: Any, path: Path, node_table: Table | None, options: Options) -> Graph:
    """Read a file that was written from `Graph.to_networkx`. Its features are already encoded."""
    if node_table is not None or options.like is not None or options.directed is not None:
        raise ValueError(f"{path.name} was exported from a Graph, so nodes=, like= and directed= do not apply to it.")
    label = str(options.labels[0]) if options.labels else None
    return Graph.from_networkx(G, label, features=options.features)


def _build_graph(
    edge_table: Table | GraphTables, node_table: Table | None, graphs: Any, options: Options, report: Report
) -> Graph:
    if isinstance(edge_table, GraphTables):
        if options.is_graph_set:
            raise ValueError(f"graph= needs an edge table, but {edge_table.edges.name} holds a single graph.")
        edges = EdgeSource.from_graph_tables(edge_table)
    else:
        report.add_skipped_lines(edge_table)
        smiles = find_smiles_column(edge_table, options, has_node_table=node_table is not None)
        if smiles is not None:
            return read_molecules(edge_table, smiles, options, report)
        edges = sources.locate_edge_columns(edge_table, node_table, options)
    source, target = edges.endpoints
    report.sources.append(f"{edges.table.name}: {len(edges.table):,} rows, {source.name} → {target.name}")

    nodes = None
    if node_table is not None:
        nodes = sources.locate_node_columns(node_table, edges, options)
    elif edges.declared_nodes is not None:
        nodes = NodeSource(edges.declared_nodes, edges.declared_nodes.columns[0])
    if nodes is not None:
        report.add_skipped_lines(nodes.table)
        report.sources.append(f"{nodes.table.name}: {len(nodes.table):,} rows, with ids in {nodes.ids.name}")

    graph_table = None
    if graphs is not None:
        graph_table = sources.read_node_table(graphs, "graph", options)
        graph_table = sources.resolve_node_header(graph_table, [], options).drop_empty_rows()
        report.add_skipped_lines(graph_table)
        report.sources.append(f"{graph_table.name}: {len(graph_table):,} rows")
    return GraphAssembler(edges, nodes, options, report).build_graph(graph_table)
