"""The layout of a diagram: one row for each stage, from its input on the left to its output on the right."""

from collections.abc import Sequence

from gnnlab.viz.architecture.stages import Kind, Operation, Stage, Value
from gnnlab.viz.colors import BLUE, GREY, ORANGE
from gnnlab.viz.drawing import Drawing, make_translucent
from gnnlab.viz.geometry import SCENE_WIDTH, Box
from gnnlab.viz.typesetting import measure_formula, measure_text, truncate_text

COLORS = {Kind.LEARNED: BLUE, Kind.GRAPH: ORANGE, Kind.FIXED: GREY}
MARGIN = 4
HEADING_HEIGHT = 46
BOX_HEIGHT = 80
OPERAND_HEIGHT = 32
LOOP_HEIGHT = 26
LEGEND_HEIGHT = 30
MIN_VALUE_WIDTH = 92
MIN_GAP = 20  # between two boxes, for an arrow
MAX_GAP = 48
PADDING = 16
NAME_SIZE = 16
FORMULA_SIZE = 19
SHAPE_SIZE = 16
EQUATION_SIZE = 21


def paint_stages(stages: Sequence[Stage]) -> tuple[Drawing, float]:
    """Return the diagram and its height."""
    drawing = Drawing()
    values = [value for stage in stages for value in (stage.input, stage.output)]
    value_width = max(MIN_VALUE_WIDTH, *(measure_text(value.shape, SHAPE_SIZE) + 12 for value in values))
    top = 0.0
    for index, stage in enumerate(stages):
        input_box = Box(MARGIN, top + HEADING_HEIGHT, value_width, BOX_HEIGHT)
        output_box = input_box._replace(x=SCENE_WIDTH - MARGIN - value_width)
        _paint_heading(drawing, stage, input_box.right + MIN_GAP, input_box.y - 20)
        _paint_value(drawing, stage.input, input_box)
        _paint_value(drawing, stage.output, output_box)
        _paint_operations(drawing, stage, input_box, output_box)
        if index > 0 and stage.continues:
            drawing.add_arrow((input_box.center_x, top), (input_box.center_x, input_box.y - 2), color=GREY)

        top = input_box.bottom + OPERAND_HEIGHT
        if stage.loop:
            _paint_loop(drawing, stage.loop, input_box, output_box, top + 6)
            top += LOOP_HEIGHT
        if index + 1 < len(stages) and stages[index + 1].continues:
            x = output_box.center_x + (16 if stage.loop else 0)
            drawing.add_line((x, output_box.bottom), (x, top), (input_box.center_x, top), width=2, color=GREY)
    _paint_legend(drawing, stages, top + LEGEND_HEIGHT / 2)
    return drawing, top + LEGEND_HEIGHT


def _fit_size(markup: str, size: float, max_width: float) -> float:
    """Return `size`, or the smaller font size at which the formula is `max_width` wide."""
    return min(size, size * max_width / max(measure_formula(markup, size), 1))


def _paint_heading(drawing: Drawing, stage: Stage, x: float, y: float) -> None:
    drawing.add_text(stage.title, x, y, size=18, align="left", bold=True)
    x += measure_text(stage.title, 18, bold=True) + 24
    size = _fit_size(stage.equation, EQUATION_SIZE, SCENE_WIDTH - MARGIN - x)
    drawing.add_formula(stage.equation, x, y, size=size, align="left")


def _paint_value(drawing: Drawing, value: Value, box: Box) -> None:
    drawing.add_outline(box)
    shift = 7 if value.note else 0
    drawing.add_formula(value.symbol, box.center_x, box.y + 28 - shift, size=22)
    drawing.add_text(value.shape, box.center_x, box.y + 57 - 1.5 * shift, size=SHAPE_SIZE)
    drawing.add_text(value.note, box.center_x, box.y + 66, size=14)


def _measure_operation(operation: Operation) -> float:
    return PADDING + max(
        measure_text(operation.name, NAME_SIZE, bold=True),
        measure_formula(operation.formula, FORMULA_SIZE),
        measure_text(operation.shape, SHAPE_SIZE),
        measure_formula(operation.operands, SHAPE_SIZE) - PADDING,
    )


def _paint_operations(drawing: Drawing, stage: Stage, input_box: Box, output_box: Box) -> None:
    """Paint the operations between the two boxes. They are scaled to fill the row, up to twice their own width."""
    span = output_box.x - input_box.right
    gap_count = len(stage.operations) + 1
    widths = list(map(_measure_operation, stage.operations))
    gap = min(max((span - sum(widths)) / gap_count, MIN_GAP), MAX_GAP)
    scale = min((span - gap * gap_count) / sum(widths), 2)
    gap = (span - scale * sum(widths)) / gap_count

    y = input_box.center_y
    x = input_box.right
    for index, (operation, width) in enumerate(zip(stage.operations, widths, strict=True)):
        if stage.is_ordered or index == 0:
            drawing.add_arrow((x + 1, y), (x + gap - 2, y))
        box = Box(x + gap, input_box.y, scale * width, BOX_HEIGHT)
        _paint_operation(drawing, operation, box)
        x = box.right
    drawing.add_arrow((x + 1, y), (output_box.x - 2, y))


def _paint_operation(drawing: Drawing, operation: Operation, box: Box) -> None:
    color = COLORS[operation.kind]
    drawing.rectangles.append((box, make_translucent(color, 0.22)))
    drawing.add_outline(box, width=2, color=color)
    text_width = box.width - 10
    name = truncate_text(operation.name, box.width, NAME_SIZE, bold=True)
    drawing.add_text(name, box.center_x, box.y + 14, size=NAME_SIZE, bold=True)
    formula_size = _fit_size(operation.formula, FORMULA_SIZE, text_width)
    drawing.add_formula(operation.formula, box.center_x, box.center_y - 1, size=formula_size)
    drawing.add_text(operation.shape, box.center_x, box.bottom - 12, size=SHAPE_SIZE)
    operand_size = _fit_size(operation.operands, SHAPE_SIZE, box.width + MIN_GAP / 2)
    drawing.add_formula(operation.operands, box.center_x, box.bottom + 16, size=operand_size)


def _paint_loop(drawing: Drawing, label: str, input_box: Box, output_box: Box, y: float) -> None:
    """Paint an arrow from the output back to the input, with `label` in a gap at its middle."""
    label = f"repeat {label}"
    half_width = measure_text(label, SHAPE_SIZE) / 2 + 10
    center_x = SCENE_WIDTH / 2
    start_x = output_box.center_x - 16
    drawing.add_line((start_x, output_box.bottom), (start_x, y), (center_x + half_width, y), width=2)
    drawing.add_text(label, center_x, y, size=SHAPE_SIZE)
    drawing.add_arrow((center_x - half_width, y), (input_box.center_x, y), (input_box.center_x, input_box.bottom + 2))


def _paint_legend(drawing: Drawing, stages: Sequence[Stage], y: float) -> None:
    used_kinds = {operation.kind for stage in stages for operation in stage.operations}
    kinds = [kind for kind in Kind if kind in used_kinds]
    widths = [measure_text(kind.value, SHAPE_SIZE) + 54 for kind in kinds]
    x = (SCENE_WIDTH - sum(widths)) / 2 + 14
    for kind, width in zip(kinds, widths, strict=True):
        swatch = Box(x, y - 8, 18, 16)
        drawing.rectangles.append((swatch, make_translucent(COLORS[kind], 0.22)))
        drawing.add_outline(swatch, width=2, color=COLORS[kind])
        drawing.add_text(kind.value, swatch.right + 8, y, size=SHAPE_SIZE, align="left")
        x += width
