"""Induced subgraphs and connected components."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from gnnlab.arguments import validate_integer
from gnnlab.graph import MASKS, Graph
from gnnlab.operators import adjacency, cache_per_graph

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def subgraph(graph: Graph, nodes: Any) -> Graph:
    """Return the subgraph induced by `nodes` (indices, or a boolean mask). Nodes keep their ids, labels and split."""
    if graph.graph_index is not None:
        raise ValueError(f"graph must be a single graph, but {graph.name} is a set. Use batching.select_graphs.")
    if graph.pairs is not None:
        raise ValueError(f"graph must not be a link prediction task, but {graph.name} has pairs. Split the subgraph.")
    nodes = _to_node_indices(graph, nodes)
    new_indices = torch.full((graph.num_nodes,), -1, device=graph.device)
    new_indices[nodes] = torch.arange(len(nodes), device=graph.device)
    edge_index = new_indices[graph.edge_index]
    edge_mask = (edge_index >= 0).all(0)
    return graph.replace(
        edge_index=edge_index[:, edge_mask],
        x=graph.features[nodes],
        num_nodes=len(nodes),
        node_ids=[graph.node_ids[node] for node in nodes.tolist()],
        class_names=graph.class_names,
        columns=graph.columns,
        edge_columns=graph.edge_columns,
        about=graph.about,
        **_select_rows(graph, ("y", "pos", "groups", *MASKS), nodes),
        **_select_rows(graph, ("edge_weight", "edge_attr"), edge_mask),
    )


def _to_node_indices(graph: Graph, nodes: Any) -> Tensor:
    """Convert a collection of node indices or a boolean mask to a validated index tensor."""
    if isinstance(nodes, range | set):
        nodes = list(nodes)
    nodes = torch.as_tensor(nodes, device=graph.device)
    if nodes.dtype == torch.bool:
        if nodes.shape != (graph.num_nodes,):
            raise ValueError(f"nodes as a mask must have shape ({graph.num_nodes},), got {tuple(nodes.shape)}.")
        nodes = nodes.nonzero()[:, 0]
    if len(nodes) == 0:
        raise ValueError("nodes must select at least one node, got none.")
    for extreme in nodes.aminmax():
        validate_integer("Each of nodes", extreme.item(), maximum=graph.num_nodes - 1)
    return nodes.long()


def _select_rows(graph: Graph, field_names: tuple[str, ...], rows: Tensor) -> dict[str, Any]:
    """Index each of the named fields of `graph` that is not None."""
    fields = {name: getattr(graph, name) for name in field_names}
    return {name: tensor[rows] for name, tensor in fields.items() if tensor is not None}


def around(graph: Graph, node: int, size: int) -> Graph:
    """Return the subgraph of the first `size` nodes of a breadth-first search from `node`.

    The search ignores edge directions. After the connected component of `node` it continues in the other components,
    so the result has `size` nodes, or all nodes of a smaller graph.
    """
    node = validate_integer("node", node, maximum=graph.num_nodes - 1)
    size = validate_integer("size", size, minimum=1)
    component_labels = get_component_labels(graph).cpu().numpy()
    component_labels = np.where(component_labels == component_labels[node], -1, component_labels)
    nodes_by_component = component_labels.argsort(kind="stable")[:size]  # starts with the component of `node`
    order = _search_breadth_first(graph, node)
    if len(order) < len(nodes_by_component):
        # Only the last component can be incomplete, so only its order needs another search.
        other_nodes = nodes_by_component[len(order) :]
        is_last = component_labels[other_nodes] == component_labels[other_nodes[-1]]
        last_order = _search_breadth_first(graph, other_nodes[is_last][0])
        order = np.concatenate([order, other_nodes[~is_last], last_order])
    return subgraph(graph, order[:size])


def _search_breadth_first(graph: Graph, root: int) -> np.ndarray:
    """Return the nodes of the connected component of `root`, in breadth-first order."""
    from scipy.sparse.csgraph import breadth_first_order

    return breadth_first_order(get_undirected_adjacency(graph), root, return_predecessors=False)


def largest_component(graph: Graph) -> Graph:
    """Return the subgraph of the connected component with the most nodes."""
    component_labels = get_component_labels(graph)
    return subgraph(graph, component_labels == component_labels.bincount().argmax())


@cache_per_graph
def get_component_labels(graph: Graph) -> Tensor:
    """Return the index (N,) of each node's connected component, ignoring edge directions and weights."""
    from scipy.sparse.csgraph import connected_components

    _, component_labels = connected_components(get_undirected_adjacency(graph), directed=False)
    return torch.from_numpy(component_labels).long().to(graph.device)


@cache_per_graph
def get_undirected_adjacency(graph: Graph) -> csr_array:
    """Return the symmetric 0/1 adjacency matrix, without edge directions, weights, duplicates or self-loops."""
    A = adjacency(graph)
    is_off_diagonal = A.row_indices != A.column_indices
    edge_counts = A.with_values(is_off_diagonal.float()).to_scipy()
    return ((edge_counts + edge_counts.T) > 0).astype(float)
