"""Assemble a `Graph` from an edge table, and from a node table and a graph table where there are any."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import torch

from gnnlab.data.reading.cells import CellParser
from gnnlab.data.reading.edges import (
    coalesce_edges,
    find_direction_column,
    find_weight_column,
    parse_directions,
    parse_weights,
)
from gnnlab.data.reading.labels import encode_labels
from gnnlab.data.reading.masks import encode_split
from gnnlab.data.reading.nodes import (
    check_not_empty,
    find_case_variant_ids,
    index_endpoints,
    index_nodes,
    qualify_ids,
    unify_float_ids,
)
from gnnlab.data.reading.options import Options, Report
from gnnlab.data.reading.selection import ColumnSelector, EdgeColumnSelector
from gnnlab.data.reading.sets import collect_graph_ids, index_graphs, reduce_to_graphs
from gnnlab.data.reading.sources import EdgeSource, NodeSource
from gnnlab.data.reading.tables import Table, TextColumn, format_list
from gnnlab.graph import MASKS, Column, Graph
from gnnlab.sparse import convert_scipy_matrix

MAX_EDGE_FEATURE_ENTRIES = 500_000_000  # edge features are dense


class GraphAssembler:
    """Each `_add_…` method adds some arguments of `Graph` to `fields`, and its decisions to `report`."""

    def __init__(self, edges: EdgeSource, nodes: NodeSource | None, options: Options, report: Report) -> None:
        self.edges = edges
        self.nodes = nodes
        self.options = options
        self.report = report
        self.fields: dict[str, Any] = {}
        self.edge_selector = EdgeColumnSelector(CellParser(edges.table, options, report))
        self.edge_selector.reserve(*edges.endpoints, edges.graph_column)
        self.node_selector: ColumnSelector | None = None
        if nodes is not None:
            self.node_selector = ColumnSelector(CellParser(nodes.table, options, report))
            self.node_selector.reserve(nodes.ids, nodes.graph_column)

    def build_graph(self, graph_table: Table | None) -> Graph:
        node_indices, node_ids = self._index_nodes()
        if case_variants := find_case_variant_ids(node_ids):
            self.report.notes.append(f"{format_list(case_variants, limit=4)} differ only in case, but are distinct ids")
        self.fields["node_ids"] = np.fromiter(node_ids, dtype=object)
        if self.options.is_graph_set:
            self._add_graph_index(node_indices)
            self._add_graph_labels(node_indices, graph_table)
        else:
            self._add_node_labels()
        self._add_node_features()
        order = self._get_node_order(node_ids)
        if order is not None:
            self._reorder_nodes(order)
            node_indices = order.argsort()[node_indices]
        self._add_edges(node_indices, len(node_ids))
        if self.fields["x"] is not None:
            self.fields["x"] = convert_scipy_matrix(self.fields["x"], torch.device("cpu"))
        return Graph(**self.fields)

    def _index_nodes(self) -> tuple[np.ndarray, list[Hashable]]:
        """Return the (2, rows) node indices of the edge table, and the node ids."""
        edges = self.edges
        nodes = self.nodes
        for column in edges.endpoints:
            check_not_empty(edges.table, column)
        if nodes is None:
            if len(edges.table) == 0:
                raise ValueError(f"{edges.table.name} has no edges, and no node table lists any nodes.")
            sources, targets = unify_float_ids(edges.endpoints)
            return index_endpoints((qualify_ids(sources, edges.graph_column), qualify_ids(targets, edges.graph_column)))

        check_not_empty(nodes.table, nodes.ids)
        *endpoints, ids = unify_float_ids([*edges.endpoints, nodes.ids])
        if edges.declared_nodes is not None and edges.declared_nodes is not nodes.table:
            index_nodes(edges.declared_nodes, edges.declared_nodes.columns[:1], nodes.table, ids)  # all must be listed
        if edges.graph_column is not None:
            endpoints = [qualify_ids(column, edges.graph_column) for column in endpoints]
            ids = qualify_ids(ids, nodes.graph_column)
        return index_nodes(edges.table, endpoints, nodes.table, ids)

    def _add_node_labels(self) -> None:
        if self.node_selector is not None:
            parser = self.node_selector.parser
            label_columns, split_columns = self.node_selector.reserve_labels_and_split()
            self.fields |= encode_labels(parser, label_columns) | encode_split(parser, split_columns)
            self.node_selector.watch_labels(label_columns, self._has_classes())
        elif self.options.labels and self.options.like is None:
            raise ValueError("label= names a column of the node table. Pass one as nodes=.")
        else:
            unlabelled = Table("", [], np.arange(len(self.fields["node_ids"])), has_header=True)
            self.fields |= encode_labels(CellParser(unlabelled, self.options, self.report), [])

    def _add_graph_index(self, node_indices: np.ndarray) -> None:
        """Number the graphs as the node table lists them, or else as the edge table does."""
        table = self.edges.table if self.nodes is None else self.nodes.table
        graph_column = table.get_column(self.options.graph, "graph")
        graph_ids = collect_graph_ids(graph_column)
        graph_index = index_graphs(table, graph_column, graph_ids)
        if self.nodes is None:
            edge_graph_index = graph_index
            graph_index = np.empty(len(self.fields["node_ids"]), dtype=int)
            graph_index[node_indices] = edge_graph_index
        sender_graphs, receiver_graphs = graph_index[node_indices]
        crossing_rows = np.flatnonzero(sender_graphs != receiver_graphs)
        if len(crossing_rows):
            raise self.edges.table.make_error(crossing_rows[0], "the edge joins nodes of two different graphs.")
        self.fields |= {"graph_index": graph_index, "graph_ids": graph_ids}

    def _add_graph_labels(self, node_indices: np.ndarray, graph_table: Table | None) -> None:
        """Read the labels and the split from the graph table, or else from the first table that has the label."""
        graph_ids = self.fields["graph_ids"]
        graph_indices: dict[ColumnSelector, np.ndarray] = {}  # the graph of each row of a table
        if self.node_selector is not None:
            graph_indices[self.node_selector] = self.fields["graph_index"]
        graph_indices[self.edge_selector] = self.fields["graph_index"][node_indices[0]]

        if graph_table is None:
            with_label = [selector for selector in graph_indices if selector.has_label()]
            selector = (with_label or list(graph_indices))[0]
            graph_index = graph_indices[selector]
        else:
            selector = ColumnSelector(CellParser(graph_table, self.options, self.report))
            graph_column = graph_table.get_column(self.options.graph, "graph")
            selector.reserve(graph_column)
            graph_index = index_graphs(graph_table, graph_column, graph_ids)
        label_columns, split_columns = selector.reserve_labels_and_split()
        reduced = reduce_to_graphs(selector.table, [*label_columns, *split_columns], graph_index, len(graph_ids))
        parser = CellParser(reduced, self.options, self.report)
        graph_labels = reduced.columns[: len(label_columns)]
        self.fields |= encode_labels(parser, graph_labels) | encode_split(parser, reduced.columns[len(label_columns) :])
        for other, index in graph_indices.items():
            row_labels = [column.take_rows(index) for column in graph_labels]
            other.watch_labels(row_labels, self._has_classes())

    def _has_classes(self) -> bool:
        return "y" in self.fields and self.fields["y"].ndim == 1

    def _add_node_features(self) -> None:
        like = self.options.like
        like_columns = None if like is None else _get_like_columns(like.columns, like.has_features, "columns")
        if self.node_selector is None:
            if like_columns:
                names = format_list(list(dict.fromkeys(repr(column.name) for column in like_columns)))
                raise ValueError(f"The graph passed as like= has the features {names}. Pass a table of them as nodes=.")
            if self.options.features is not None:
                raise ValueError("features= names columns of the node table. Pass one as nodes=.")
            self.fields["x"] = None
            return
        features = self.node_selector.encode(self.options.features, "features", like_columns, self.options.scale)
        self.fields |= {"x": features.matrix, "columns": features.columns}

    def _get_node_order(self, node_ids: list[Hashable]) -> np.ndarray | None:
        """A set lists its nodes graph by graph. Without features, `like=` fixes the order, since X = I."""
        if "graph_index" in self.fields:
            return self.fields["graph_index"].argsort(kind="stable")
        like = self.options.like
        if like is None or like.has_features:
            return None
        indices = {str(node_id): index for index, node_id in enumerate(node_ids)}
        if indices.keys() != set(map(str, like.node_ids)):
            return None  # a `Model` then matches the nodes by their ids
        return np.array([indices[str(node_id)] for node_id in like.node_ids])

    def _reorder_nodes(self, order: np.ndarray) -> None:
        names = ["node_ids", "x"]
        names += ["graph_index"] if "graph_index" in self.fields else ["y", *MASKS]
        for name in names:
            if self.fields.get(name) is not None:
                self.fields[name] = self.fields[name][order]

    def _add_edges(self, node_indices: np.ndarray, node_count: int) -> None:
        selector = self.edge_selector
        like = self.options.like
        direction_column = find_direction_column(selector.table)
        selector.reserve(direction_column)
        weight_column = find_weight_column(selector.parser, selector.reserved)
        selector.reserve(weight_column)
        weights = None
        if weight_column is not None:
            weights = parse_weights(selector.parser, weight_column)
            self.report.used.append(f"edge weight {weight_column.name}")

        like_columns = None
        if like is not None:
            like_columns = _get_like_columns(like.edge_columns, like.edge_attr is not None, "edge_columns")
        features = selector.encode(self.options.edge_features, "edge_features", like_columns, scale=False)
        if len(selector.table) * len(features.columns) > MAX_EDGE_FEATURE_ENTRIES:
            raise ValueError(
                f"{selector.table.name} yields {len(features.columns):,} features for each of "
                f"{len(selector.table):,} edges. Select fewer with edge_features=."
            )
        edge_attr = None if features.matrix is None else features.matrix.toarray()

        is_directed = np.broadcast_to(self._get_directions(direction_column), len(selector.table))
        fields, duplicate_count = coalesce_edges(node_indices, node_count, weights, edge_attr, is_directed)
        self.fields |= fields | {"edge_index": torch.from_numpy(fields["edge_index"]), "edge_columns": features.columns}
        self.report.merged = f"{duplicate_count:,} duplicate edges"
        if duplicate_count and weights is not None:
            self.report.merged += " (weights in one direction are summed; of two directions the larger counts)"

    def _get_directions(self, direction_column: TextColumn | None) -> bool | np.ndarray:
        """Return whether each row, or every row, is directed: by `directed=`, then `like=`, then the file."""
        directed = self.options.get_direction()
        if directed is False or self.edges.is_directed is False:  # an undirected format's order is arbitrary
            return False
        if direction_column is not None and self.options.directed is None:
            self.report.used.append(f"edge directions {direction_column.name}")
            return parse_directions(direction_column)
        return bool(directed or self.edges.is_directed)


def _get_like_columns(columns: Sequence[Column] | None, has_features: bool, attribute: str) -> Sequence[Column]:
    if has_features and columns is None:
        raise ValueError(
            f"The graph passed as like= has features, but its {attribute} is None, so they cannot be found in a "
            f"table. Pass a graph from read_graph, or name the columns with graph.replace({attribute}=[...])."
        )
    return columns or ()
