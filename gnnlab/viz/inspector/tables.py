"""The geometry of the inspector's table, and its cells: vectors as numbers on a diverging colour scale."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gnnlab.sparse import Matrix
from gnnlab.viz.arrays import to_array
from gnnlab.viz.colors import BLUE, GREY, RED
from gnnlab.viz.drawing import Drawing, make_translucent
from gnnlab.viz.formatting import format_number
from gnnlab.viz.geometry import Box
from gnnlab.viz.typesetting import measure_formula

HEIGHT = 470
HEADER_Y = 132
TABLE_TOP = 178
ROW_HEIGHT = 35
MAX_ROWS = 8
CELL_WIDTH = 62
MAX_COLUMNS = 4
LEFT_CELLS_X = 278
RIGHT_CELLS_X = 648
TEXT_SIZE = 17
OPACITY_LEVELS = 6


class Columns(NamedTuple):
    """The entries of a vector that are displayed."""

    indices: list[int]
    width: int  # of the whole vector

    def select(self, matrix: Matrix) -> np.ndarray:
        """Return these columns of a dense or sparse matrix."""
        if isinstance(matrix, Tensor):
            return to_array(matrix[..., self.indices])
        selector = matrix.values.new_zeros(self.width, len(self.indices))
        selector[self.indices, range(len(self.indices))] = 1
        return to_array(matrix @ selector)


def choose_columns(vector: Tensor) -> Columns:
    """Return the largest entry of `vector`, the most negative one, and then those of largest absolute value."""
    priorities = vector.abs()
    priorities[vector.argmax()] = torch.inf
    if vector.min() < 0:
        priorities[vector.argmin()] = torch.inf
    indices = priorities.argsort(descending=True, stable=True)[:MAX_COLUMNS]
    return Columns(sorted(indices.tolist()), len(vector))


def format_value(value: float) -> str:
    """Format `value` in at most six characters, with three decimals where they fit."""
    magnitude = abs(value)
    if magnitude < 1000 and magnitude == int(magnitude):
        return format_number(value)
    if not 0.001 <= magnitude < 99_999:
        text = f"{value:.0e}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")
    else:
        integer_digits = len(str(int(round(magnitude, 3))))
        text = f"{value:.{max(4 - integer_digits, 0)}f}"
    return text.replace("-", "−")


def get_row_y(row: float) -> float:
    """Return the vertical centre of a row of the table."""
    return TABLE_TOP + ROW_HEIGHT * (row + 0.5)


def draw_header(drawing: Drawing, x: float, name: str, formula: str, columns: Columns) -> None:
    """Draw the heading of a group of cells, and the index of each of its columns."""
    group_width = CELL_WIDTH * len(columns.indices)
    center_x = x + group_width / 2
    heading = f"{name} {formula}".strip()
    if measure_formula(heading, 19) > CELL_WIDTH * MAX_COLUMNS:
        heading = formula
    drawing.add_formula(heading, center_x, HEADER_Y, size=19)
    draw_column_indices(drawing, x, 0, columns)


def draw_column_indices(drawing: Drawing, x: float, row: float, columns: Columns) -> None:
    """Draw the index of each column above `row`."""
    for position, index in enumerate(columns.indices):
        drawing.add_text(f"[{index}]", x + CELL_WIDTH * (position + 0.5), get_row_y(row) - 29, size=15)


def draw_cells(
    drawing: Drawing, x: float, row: float, values: np.ndarray, limit: float, *, outlined: bool = False
) -> None:
    """Draw one vector. A cell is red if positive and blue if negative, and is darkest at ± `limit`."""
    y = get_row_y(row)
    for position, value in enumerate(values):
        box = Box(x + CELL_WIDTH * position + 1, y - ROW_HEIGHT / 2 + 2, CELL_WIDTH - 2, ROW_HEIGHT - 4)
        drawing.rectangles.append((box, _get_cell_color(value, limit)))
        drawing.add_text(format_value(value), box.center_x, y, size=TEXT_SIZE)
    if outlined:
        outline = Box(x, y - ROW_HEIGHT / 2 + 1, CELL_WIDTH * len(values), ROW_HEIGHT - 2)
        drawing.add_outline(outline, width=2)


def _get_cell_color(value: float, limit: float) -> str:
    if value == 0:
        return make_translucent(GREY, 0.12)
    level = round(OPACITY_LEVELS * min(abs(value) / limit, 1))
    return make_translucent(RED if value > 0 else BLUE, 0.12 + 0.4 * level / OPACITY_LEVELS)


def describe_columns(columns: Columns) -> str:
    """Return a sentence for the caption if some entries are hidden."""
    if len(columns.indices) == columns.width:
        return ""
    return f"The table shows {len(columns.indices)} of {columns.width:,} entries."
