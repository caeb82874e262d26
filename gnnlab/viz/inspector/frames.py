"""What all frames of the inspector share: the list of steps, the equation, and a table of named vectors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gnnlab.viz.colors import GREY, ORANGE
from gnnlab.viz.drawing import Drawing, make_translucent
from gnnlab.viz.geometry import SCENE_WIDTH, Box
from gnnlab.viz.inspector import tables
from gnnlab.viz.inspector.tables import Columns
from gnnlab.viz.inspector.traces import Equation, Row, Step
from gnnlab.viz.typesetting import measure_formula, measure_text

HIGHLIGHT_COLOR = make_translucent(ORANGE, 0.42)
STEPS_Y = 17
EQUATION_Y = 58
DEFINITION_Y = 97
EQUATION_SIZE = 25
DEFINITION_SIZE = 18


class Frame(NamedTuple):
    drawing: Drawing
    step: Step
    label: str
    caption: str


def join_sentences(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def draw_steps(drawing: Drawing, title: str, step_names: Sequence[str], current_name: str) -> None:
    """Draw the title of a layer, and its steps with the current one highlighted."""
    drawing.add_text(title, 6, STEPS_Y, size=17, align="left", bold=True)
    x = SCENE_WIDTH - 4.0
    for name in reversed(step_names):
        width = measure_text(name, 16) + 18
        x -= width
        if name == current_name:
            drawing.rectangles.append((Box(x, STEPS_Y - 13, width, 26), HIGHLIGHT_COLOR))
        drawing.add_text(name, x + width / 2, STEPS_Y, size=16)
        if name != step_names[0]:
            x -= 10
            drawing.add_text("›", x + 5, STEPS_Y, size=16, color=GREY)
    drawing.add_line((4, STEPS_Y + 17), (SCENE_WIDTH - 4, STEPS_Y + 17), width=1, color=GREY)


def draw_equation(
    drawing: Drawing, equation: Equation, step: Step, *, y: float = EQUATION_Y, size: float = EQUATION_SIZE
) -> None:
    """Draw a centred equation, in which the terms of `step` are highlighted and underlined."""
    terms = [(markup, steps) for markup, steps in equation if markup]
    widths = [measure_formula(markup, size) + 0.3 * size for markup, _ in terms]
    x = (SCENE_WIDTH - sum(widths)) / 2
    for (markup, steps), width in zip(terms, widths, strict=True):
        box = Box(round(x), y - 0.72 * size, round(x + width) - round(x), 1.5 * size)
        if step in steps:
            drawing.rectangles.append((box, HIGHLIGHT_COLOR))
            drawing.add_line((box.x, box.bottom), (box.right, box.bottom), width=2.5, color=ORANGE)
        drawing.add_formula(markup, box.center_x, y, size=size)
        x += width


def draw_rows(drawing: Drawing, rows: Sequence[Row], row_columns: Sequence[Columns]) -> None:
    """Draw one named vector in each row of the table, and outline the last."""
    values = [columns.select(row.vector) for row, columns in zip(rows, row_columns, strict=True)]
    limit = np.abs(np.concatenate(values)).max()
    x = tables.RIGHT_CELLS_X
    position = -1.0
    for index, row in enumerate(rows):
        position += 1
        if index == 0 or row_columns[index] != row_columns[index - 1]:
            position += 0.8 if index else 0
            tables.draw_column_indices(drawing, x, position, row_columns[index])
        is_last = index == len(rows) - 1
        y = tables.get_row_y(position)
        drawing.add_text(row.description, 20, y, size=18, align="left", bold=is_last)
        drawing.add_formula(row.formula, x - 18, y, size=19, align="right")
        tables.draw_cells(drawing, x, position, values[index], limit, outlined=is_last)
        if not is_last:
            rule_y = y + tables.ROW_HEIGHT / 2
            drawing.add_line((20, rule_y), (x - 8, rule_y), width=0.5, color=GREY)
