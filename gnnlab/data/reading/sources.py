"""Load the sources of `read_graph` as tables, and identify the columns that define the graph's structure."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from gnnlab.data.reading import headers
from gnnlab.data.reading.cells import CellParser
from gnnlab.data.reading.endpoints import Endpoints, find_endpoints
from gnnlab.data.reading.files import get_extension, read_table
from gnnlab.data.reading.formats import GraphTables, convert_matrix, load_matrix_market
from gnnlab.data.reading.matrices import find_adjacency_matrix
from gnnlab.data.reading.nodes import find_id_column
from gnnlab.data.reading.options import Options, Report
from gnnlab.data.reading.tables import Table, TextColumn, normalize_name

GRAPH_ID_NAMES = ("graph", "graph id", "graphid", "graph index", "graph idx")


@dataclass(frozen=True)
class EdgeSource:
    table: Table
    endpoints: Endpoints
    graph_column: TextColumn | None = None
    # Set by the formats that hold a whole graph, and so state its direction and list its isolated nodes.
    is_directed: bool | None = None
    declared_nodes: Table | None = None

    @classmethod
    def from_graph_tables(cls, tables: GraphTables) -> Self:
        sources, targets, *_ = tables.edges.columns
        return cls(tables.edges, (sources, targets), is_directed=tables.is_directed, declared_nodes=tables.nodes)


@dataclass(frozen=True)
class NodeSource:
    table: Table
    ids: TextColumn
    graph_column: TextColumn | None = None


def read_node_table(source: Any, role: str, options: Options) -> Table:
    """Load the "node" or "graph" table. `resolve_node_header` must follow."""
    table = read_table(source, role, partial(headers.is_node_header, options=options), options)
    if len(table) == 0:
        raise ValueError(f"{table.name} has no rows.")
    return table


def resolve_node_header(table: Table, known_ids: list[np.ndarray], options: Options) -> Table:
    """`header=False` does not apply to a table whose first row has a name that the user passed."""
    has_known_names = headers.is_node_header(table.get_row(0), options)
    header = None if has_known_names else options.header
    return headers.resolve_header(table, header, has_known_names, known_ids, id_column_count=1)


def read_edge_table(source: Any, nodes: Table | None, options: Options, report: Report) -> Table | GraphTables:
    """Load an edge table or a table of molecules under its header, or convert an adjacency matrix."""
    if isinstance(source, str | Path) and get_extension(Path(source)) == ".mtx":
        return load_matrix_market(Path(source).expanduser())
    is_header = partial(headers.is_edge_header, options=options, has_node_table=nodes is not None)
    table = read_table(source, "edge", is_header, options).drop_empty_rows()
    has_known_names = is_header(table.column_names if table.is_dataframe else table.get_row(0))
    if options.matrix or (options.matrix is None and options.source is None and not has_known_names):
        matrix = find_adjacency_matrix(CellParser(table, options, report))
        if matrix is not None:
            report.notes.append(f"{table.name}: read as an adjacency matrix")
            return convert_matrix(*matrix, table.name)
    node_ids = _collect_id_candidates(nodes)
    table = headers.resolve_header(table, options.header, has_known_names, node_ids, id_column_count=2)
    names = [name for name in table.column_names if name]
    has_default_names = names == list(map(str, range(len(names))))
    return replace(table, has_header=False) if has_default_names else table


def _collect_id_candidates(nodes: Table | None) -> list[np.ndarray]:
    """Return the texts of each column without duplicates. A file's first row is omitted, as it may be a header."""
    if nodes is None:
        return []
    return [column.get_cells()[1:] for column in nodes.columns if column.is_unique]


def locate_edge_columns(table: Table, nodes: Table | None, options: Options) -> EdgeSource:
    graph_column = None
    if options.is_graph_set:  # with a node table and globally unique ids, the edge table needs no such column
        graph_column = _get_graph_column(table, options) if nodes is None else table.find_column(options.graph)
    if options.graph is None:
        for column in table.columns:
            if normalize_name(column.name) in GRAPH_ID_NAMES and len(column.texts) > 1:
                raise ValueError(
                    f"{table.name} has the column {column.name!r}, so it could hold several graphs. Pass "
                    f"graph={column.name!r} for a set of graphs, or graph=False for one graph."
                )
    endpoints = find_endpoints(table, options, graph_column, _collect_id_candidates(nodes))
    return EdgeSource(table, endpoints, graph_column)


def _get_graph_column(table: Table, options: Options) -> TextColumn | None:
    return table.get_column(options.graph, "graph") if options.is_graph_set else None


def locate_node_columns(table: Table, edges: EdgeSource, options: Options) -> NodeSource:
    """Resolve the header of a table from `read_node_table`, and find its id column."""
    id_columns = list(edges.endpoints) if edges.declared_nodes is None else edges.declared_nodes.columns[:1]
    table = resolve_node_header(table, [column.texts for column in id_columns], options)
    if len(table) == 0:
        raise ValueError(f"{table.name} has a header, but no rows.")
    ids = find_id_column(table, options, id_columns, _get_graph_column(table, options))
    if ids in table.columns:  # otherwise the ids are a DataFrame's index, and an empty row is a node
        position = table.columns.index(ids)
        table = table.drop_empty_rows()
        ids = table.columns[position]
    return NodeSource(table, ids, _get_graph_column(table, options))
