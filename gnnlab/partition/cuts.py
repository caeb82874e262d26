"""Partitioners that minimise a cut, and the random baseline."""

from __future__ import annotations

from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from gnnlab.arguments import validate_integer
from gnnlab.graph import Graph
from gnnlab.partition.parts import check_dense_size, group_indices_by_label, pack_groups, validate_part_count
from gnnlab.subgraphs import get_component_labels, get_undirected_adjacency

if TYPE_CHECKING:
    from scipy.sparse import csr_array

type Partitioner = Callable[..., Tensor]


def spectral(graph: Graph, k: int, seed: int = 0) -> Tensor:
    """Partition by the relaxed normalised cut: k-means on the first k eigenvectors of I − D⁻¹A.

    Each connected component contributes an eigenvalue 0, whose eigenvector cuts no edge. So the k parts are first
    apportioned to the components by size, and each component is clustered separately. A component that is too small
    to get a part joins the smallest part.
    """
    from sklearn.cluster import KMeans

    k = validate_part_count(graph, k)
    check_dense_size(graph, k, "spectral")
    seed = validate_integer("seed", seed, maximum=2**32 - 1)  # the range of scikit-learn's random_state
    W = get_undirected_adjacency(graph)
    components = group_indices_by_label(get_component_labels(graph).cpu().numpy())
    component_sizes = np.array([len(nodes) for nodes in components])
    groups = []
    for nodes, part_count in zip(components, _apportion_parts(component_sizes, k), strict=True):
        if part_count <= 1:
            groups.append(nodes)
            continue
        embedding = _compute_spectral_embedding(W[nodes][:, nodes], part_count)
        cluster_labels = KMeans(part_count, n_init=4, random_state=seed).fit_predict(embedding)
        groups += [nodes[indices] for indices in group_indices_by_label(cluster_labels)]
    return pack_groups(graph, groups, k)


def _apportion_parts(component_sizes: np.ndarray, k: int) -> list[int]:
    """Return each component's number of parts, by the highest-averages (D'Hondt) method. They sum to k."""
    part_counts = np.zeros(len(component_sizes), int)
    for _ in range(k):
        part_counts[(component_sizes / (part_counts + 1)).argmax()] += 1
    return part_counts.tolist()


def _compute_spectral_embedding(W: csr_array, k: int) -> np.ndarray:
    """Return the eigenvectors (N, k) of the k smallest eigenvalues of I − D⁻¹W, for a connected graph.

    They are D^-½ times the eigenvectors of the k largest eigenvalues of the symmetric S = D^-½ W D^-½.
    """
    from scipy.sparse.linalg import eigsh

    node_count = W.shape[0]
    scale = W.sum(axis=1)[:, None] ** -0.5
    S = (W * scale * scale.T).tocsr()
    if node_count <= max(300, 3 * k):
        _, eigenvectors = np.linalg.eigh(S.toarray())
        return scale * eigenvectors[:, -k:]
    initial_vector = np.random.default_rng(0).standard_normal(node_count)
    if _estimate_bandwidth(S) ** 2 < 50 * node_count:
        # A graph of small bandwidth, such as a road network, has clustered eigenvalues, on which Lanczos iteration
        # converges slowly. Its matrix is cheap to factorise, so use shift-invert mode.
        _, eigenvectors = eigsh(S, k, sigma=1 + 0.1 / node_count**2, v0=initial_vector, tol=1e-5)
    else:
        _, eigenvectors = eigsh(S, k, which="LA", v0=initial_vector, ncv=2 * k + 20, tol=1e-5)
    return scale * eigenvectors


def _estimate_bandwidth(S: csr_array) -> int:
    """Return the bandwidth of the symmetric matrix S in reverse Cuthill–McKee order."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    rank = reverse_cuthill_mckee(S, symmetric_mode=True).argsort()
    rows, columns = S.nonzero()
    return int((rank[rows] - rank[columns]).max())


def metis(graph: Graph, k: int, seed: int = 0) -> Tensor:
    """Partition by Karypis and Kumar's METIS: coarsen the graph, partition it, and refine while uncoarsening."""
    k = validate_part_count(graph, k)
    seed = validate_integer("seed", seed, maximum=2**31 - 1)
    try:
        import pymetis
    except ImportError as error:
        raise ImportError(
            "metis requires the package pymetis, which has no wheel for Windows or for Python 3.15. "
            "Use louvain, or install pymetis with Python 3.14 on Linux or macOS."
        ) from error
    # METIS passes its seed to C's srand, and glibc's srand(0) equals srand(1). So seed 1 is replaced by a value
    # outside the range of `seed`. (METIS reserves −1 for its default.)
    if seed == 1:
        seed = -2
    W = get_undirected_adjacency(graph)
    result = pymetis.part_graph(k, pymetis.CSRAdjacency(W.indptr, W.indices), options=pymetis.Options(seed=seed))
    groups = group_indices_by_label(np.asarray(result.vertex_part))
    return pack_groups(graph, groups, k)  # METIS may leave a part empty


def random(graph: Graph, k: int, seed: int = 0) -> Tensor:
    """Partition uniformly at random into parts whose sizes differ by at most 1."""
    k = validate_part_count(graph, k)
    generator = np.random.default_rng(validate_integer("seed", seed))
    return torch.from_numpy(generator.permutation(graph.num_nodes) % k).long().to(graph.device)


def available(*methods: Partitioner) -> dict[str, Partitioner]:
    """Return the partitioners `methods` by display name, omitting `metis` if pymetis is not installed."""
    installed = [method for method in methods if method is not metis or find_spec("pymetis")]
    return {method.__name__.replace("_", " "): method for method in installed}
