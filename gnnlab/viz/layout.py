"""Graph layout: a 2D position for each node."""

from collections.abc import Sequence

import numpy as np

from gnnlab.graph import Graph
from gnnlab.operators import cache_per_graph
from gnnlab.subgraphs import get_undirected_adjacency

MAX_NODES = 25_000
MAX_KAMADA_KAWAI_NODES = 150


@cache_per_graph
def compute_layout(graph: Graph) -> np.ndarray:
    """Return (N, 2) positions: `graph.pos`, or a deterministic layout that depends only on the edges."""
    check_node_count(graph, MAX_NODES)
    if graph.pos is not None:
        return graph.pos.cpu().numpy().astype(float)
    adjacency = get_undirected_adjacency(graph)
    if graph.num_nodes <= MAX_KAMADA_KAWAI_NODES:
        points = _compute_kamada_kawai_layout(adjacency)
    else:
        points = _compute_tsne_layout(adjacency)
    return _separate_points(points * [1.5, 1])  # landscape aspect ratio


def compute_square_layout(graph: Graph) -> np.ndarray:
    """Return the layout, scaled to a range of 1 on both axes."""
    points = compute_layout(graph)
    return points / np.ptp(points, axis=0).clip(min=1e-9)


def compute_center_distances(graph: Graph) -> np.ndarray:
    """Return the (N,) distances of the nodes from the centroid of the layout."""
    points = compute_layout(graph)
    return np.linalg.norm(points - points.mean(axis=0), axis=1)


def check_node_count(graph: Graph, max_nodes: int) -> None:
    """Raise `ValueError` if `graph` has more than `max_nodes` nodes."""
    if graph.num_nodes > max_nodes:
        raise ValueError(
            f"graph has {graph.num_nodes:,} nodes, but this figure supports at most {max_nodes:,}. Draw a subgraph, "
            f"such as gnnlab.subgraphs.around(graph, node=0, size={min(max_nodes, 60)})."
        )


def prepare_graphs(graphs: Sequence[Graph], *, max_nodes: int = MAX_NODES) -> dict[str, Graph]:
    """Check the sizes of `graphs`, cache their layouts for later redraws, and key them by unique name."""
    if not graphs:
        raise ValueError("graphs must contain at least one graph, got none.")
    for graph in graphs:
        check_node_count(graph, max_nodes)
    graphs_by_name: dict[str, Graph] = {}
    for number, graph in enumerate(graphs, start=1):
        compute_layout(graph)
        name = f"{graph.name} ({number})" if graph.name in graphs_by_name else graph.name
        graphs_by_name[name] = graph
    return graphs_by_name


def _separate_points(points: np.ndarray) -> np.ndarray:
    """Move overlapping points apart, in place."""
    from scipy.spatial import KDTree

    spacing = 0.75 if len(points) <= MAX_KAMADA_KAWAI_NODES else 0.55
    area_per_point = np.ptp(points, axis=0).prod() / len(points)
    min_distance = spacing * np.sqrt(area_per_point)
    for _ in range(100):
        first, second = KDTree(points).query_pairs(min_distance, output_type="ndarray").T
        offsets = points[first] - points[second]
        distances = np.linalg.norm(offsets, axis=1, keepdims=True).clip(min=1e-9)
        displacements = 0.3 * offsets * (min_distance / distances - 1)
        np.add.at(points, first, displacements)
        np.add.at(points, second, -displacements)
    return points


def _compute_kamada_kawai_layout(adjacency: np.ndarray) -> np.ndarray:
    """Return Kamada and Kawai's layout, rotated so that its principal axis is horizontal."""
    import networkx as nx
    from scipy.sparse.csgraph import shortest_path

    hops = shortest_path(adjacency, unweighted=True)
    hops[np.isinf(hops)] = hops[np.isfinite(hops)].max() + 1  # keeps the connected components close together
    distances = {node: dict(enumerate(row)) for node, row in enumerate(hops)}
    positions = nx.kamada_kawai_layout(nx.empty_graph(len(hops)), dist=distances)
    points = np.array(list(positions.values()))
    _, principal_axes = np.linalg.eigh(points.T @ points)
    points = points @ principal_axes[:, ::-1]
    return points * np.where(points[0] > 0, -1, 1)  # node 0 determines the sign of each axis


def _compute_tsne_layout(adjacency: np.ndarray) -> np.ndarray:
    """Smooth random vectors over the edges, so that neighbours are similar, and embed them in 2D with t-SNE."""
    from sklearn.manifold import TSNE

    degrees = adjacency.sum(axis=1)[:, None]
    vectors = np.random.default_rng(0).standard_normal((len(degrees), 48))
    for _ in range(12):
        vectors = (vectors + adjacency @ vectors) / (degrees + 1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return TSNE(perplexity=min(80, len(degrees) // 4), max_iter=400, random_state=0).fit_transform(vectors)
