"""Graph partitioners and measures of partition quality (notebooks 08 and 10).

Each partitioner takes `(graph, k, seed=0)` and returns a part index (N,) in [0, k − 1] for each node, with no part
empty. All ignore edge weights, and all but `flood_fill` ignore edge directions.
"""

from gnnlab.partition.communities import bigclam, louvain, memberships
from gnnlab.partition.cuts import available, metis, random, spectral
from gnnlab.partition.flooding import Flood, flood, flood_fill
from gnnlab.partition.quality import balance, edge_cut, modularity, normalized_cut

__all__ = [
    "Flood",
    "available",
    "balance",
    "bigclam",
    "edge_cut",
    "flood",
    "flood_fill",
    "louvain",
    "memberships",
    "metis",
    "modularity",
    "normalized_cut",
    "random",
    "spectral",
]
