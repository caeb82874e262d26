"""Row pruning: compute only the rows that are read (notebook 03, "Why the package is fast").

A loss on a few nodes needs the last layer at those nodes, the layer before at their neighbours, and so on.
A block is the part of an operator that one such step needs. Its rows are the first of its columns, so
`H[:len(block)]` is the part of `H` that lines up with `block @ H`.
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor

from gnnlab.sparse.matrix import SparseMatrix
from gnnlab.sparse.pattern import Pattern


def cut_blocks(matrix: SparseMatrix, targets: Tensor, hops: int) -> tuple[Tensor, list[SparseMatrix]]:
    """The nodes within `hops` of `targets`, nearest first, and one block of `matrix` for each hop.

    Multiplying the nodes' rows by the blocks in turn gives exactly the targets' rows of matrix^hops.
    """
    nodes = targets
    blocks: list[SparseMatrix] = []
    for _ in range(hops):
        if blocks and blocks[0].shape[0] == blocks[0].shape[1]:  # no further node is reachable
            block = blocks[0]
        else:
            nodes, block = cut_block(matrix, nodes)
        blocks.insert(0, block)
    return nodes, blocks


def cut_block(matrix: SparseMatrix, nodes: Tensor) -> tuple[Tensor, SparseMatrix]:
    """These nodes followed by the others that they read, and their rows with only those columns."""
    rows = matrix.take_rows(nodes)
    is_new = torch.bincount(rows.column_indices, minlength=matrix.shape[1]) > 0
    is_new[nodes] = False
    nodes = torch.cat([nodes, is_new.nonzero()[:, 0]])
    new_index = rows.column_indices.new_empty(matrix.shape[1])
    new_index[nodes] = torch.arange(len(nodes), dtype=torch.int32, device=nodes.device)
    pattern = Pattern(rows.pattern.starts, new_index.index_select(0, rows.column_indices), len(nodes))
    return nodes, SparseMatrix(pattern, rows.values)


def cut_corner_blocks(matrix: SparseMatrix, hop_sizes: Sequence[int]) -> list[SparseMatrix] | None:
    """The same blocks without a copy, or None unless the first `hop_sizes[k]` nodes include all within k hops."""
    blocks: list[SparseMatrix] = []
    for height, width in pairwise(hop_sizes):
        block = matrix if height == len(matrix) else matrix.take_corner(height, width)
        if bool((block.column_indices >= width).any()):
            return None
        blocks.insert(0, block)
    return blocks
