"""Piecewise inference: one layer's exact output for a large graph, a few rows at a time (notebook 09).

The layer's input and output stay on the graph's device. Only one piece, with the rows that it reads, is moved.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from gnnlab.sparse.blocks import cut_block
from gnnlab.sparse.matrix import Matrix, SparseMatrix
from gnnlab.sparse.operations import get_stored_values, take_rows

MAX_PIECE_VALUES = 2**26  # of a layer's input: 270 MB


def apply_in_pieces(
    layer: Callable[..., Tensor], H: Matrix, blocks: list[SparseMatrix], device: torch.device
) -> Tensor:
    """`layer(H, *blocks)`, computed on `device`."""
    value_count = get_stored_values(H).numel()
    if value_count <= MAX_PIECE_VALUES:
        return _apply_on_device(layer, H, blocks, device)
    if blocks and H.device == device and value_count * len(blocks[0]) / len(H) <= MAX_PIECE_VALUES:
        return layer(H, *blocks)  # the input needs no copy, and few rows are computed
    pieces = _plan_pieces(H, blocks, max(MAX_PIECE_VALUES * len(H) // value_count, 1))
    outputs = []
    for nodes in pieces:
        piece_blocks: list[SparseMatrix] = []
        for block in reversed(blocks):
            nodes, piece_block = cut_block(block, nodes)
            piece_blocks.insert(0, piece_block)
        outputs.append(_apply_on_device(layer, take_rows(H, nodes), piece_blocks, device))
    return torch.cat(outputs)


def _apply_on_device(
    layer: Callable[..., Tensor], H: Matrix, blocks: list[SparseMatrix], device: torch.device
) -> Tensor:
    if H.device == device:
        return layer(H, *blocks)
    return layer(H.to(device), *(block.to(device) for block in blocks)).to(H.device)


def _plan_pieces(H: Matrix, blocks: list[SparseMatrix], max_input_rows: int) -> tuple[Tensor, ...]:
    """Consecutive ranges of output rows, each of which reads about `max_input_rows` rows in its last hop."""
    if not blocks:
        return torch.arange(len(H), device=H.device).split(max_input_rows)
    input_row_counts = blocks[-1].row_lengths + 1
    piece_index = input_row_counts.cumsum(0) // max_input_rows
    piece_sizes = piece_index.unique(return_counts=True)[1]
    return torch.arange(len(piece_index), device=H.device).split(piece_sizes.tolist())
