"""The frames after the last layer: the readout, and the class scores or predicted targets."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from gnnlab.graph import Graph
from gnnlab.tasks import TaskKind
from gnnlab.viz.arrays import to_array
from gnnlab.viz.colors import GREY, get_class_color
from gnnlab.viz.drawing import Drawing, make_translucent
from gnnlab.viz.geometry import Box
from gnnlab.viz.inspector import frames, tables
from gnnlab.viz.inspector.frames import Frame, join_sentences
from gnnlab.viz.inspector.tables import HEADER_Y, TEXT_SIZE, format_value, get_row_y
from gnnlab.viz.inspector.traces import Row, Step
from gnnlab.viz.typesetting import truncate_text

NAME_WIDTH = 250
LOGIT_X = 330
BAR_X = 400
BAR_WIDTH = 300
PROBABILITY_X = 745
LABEL_X = 845
EQUATIONS = {
    TaskKind.CLASSES: "p = softmax(z)",
    TaskKind.BINARY_LABELS: "p = sigmoid(z)",
    TaskKind.REGRESSION: "ŷ = offset + scale · z",
}


def draw_readout(subject: str, rows: Sequence[Row], caption: str) -> Frame:
    """Draw the vectors between the last layer and the output. Vectors of one width show the same entries."""
    max_row_count = tables.MAX_ROWS - len({len(row.vector) for row in rows}) + 1
    if len(rows) > max_row_count:
        caption = join_sentences(caption, f"{len(rows) - max_row_count} intermediate rows are omitted.")
        rows = [*rows[: max_row_count - 2], *rows[-2:]]
    columns_by_width = {len(row.vector): tables.choose_columns(row.vector) for row in rows}
    drawing = Drawing()
    frames.draw_steps(drawing, "After the last layer", ["Readout", "Output"], "Readout")
    frames.draw_equation(drawing, [("z =", Step.OUTPUT), ("readout(h)", Step.READOUT)], Step.READOUT)
    drawing.add_text(subject, 20, HEADER_Y + 22, size=19, align="left", bold=True)
    frames.draw_rows(drawing, rows, [columns_by_width[len(row.vector)] for row in rows])
    return Frame(drawing, Step.READOUT, "Readout", caption)


def draw_output(
    subject: str, graph: Graph, row: int, kind: TaskKind, names: Sequence[str], output: Tensor, z: Tensor
) -> Frame:
    """Draw one row of `model(graph)`. `z` is that row before a regression's offset and scale."""
    drawing = Drawing()
    label = "Prediction" if kind is TaskKind.REGRESSION else "Class scores"
    frames.draw_steps(drawing, truncate_text(subject, 600, 17, bold=True), [label], label)
    frames.draw_equation(drawing, [(EQUATIONS[kind], Step.OUTPUT)], Step.OUTPUT)
    targets = _get_targets(graph, row, len(output))
    if kind is TaskKind.REGRESSION:
        caption = _draw_predictions(drawing, names, to_array(z), to_array(output), targets)
    else:
        caption = _draw_probabilities(drawing, kind, names, output, targets)
    if len(output) > tables.MAX_ROWS:
        caption += f" {tables.MAX_ROWS} of {len(output):,} outputs are shown."
    return Frame(drawing, Step.OUTPUT, label, caption)


def _get_targets(graph: Graph, row: int, output_count: int) -> np.ndarray:
    """Return the true value of each output, with classes one-hot. It is NaN where the graph has none."""
    y = graph.y[row]
    if graph.num_classes != output_count or not graph.labelled[row]:
        return np.full(output_count, np.nan)
    return to_array(torch.nn.functional.one_hot(y, output_count) if y.dim() == 0 else y)


def _draw_name(drawing: Drawing, name: str, position: int, *, bold: bool = False) -> None:
    text = truncate_text(name, NAME_WIDTH, 18, bold=bold)
    drawing.add_text(text, 20, get_row_y(position - 0.5), size=18, align="left", bold=bold)


def _draw_predictions(
    drawing: Drawing, names: Sequence[str], z: np.ndarray, predictions: np.ndarray, targets: np.ndarray
) -> str:
    drawing.add_text("Target", 20, HEADER_Y, size=19, align="left")
    for position, name in enumerate(names[: tables.MAX_ROWS]):
        _draw_name(drawing, name, position)
    for x, heading, values in [(380, "z", z), (570, "Predicted ŷ", predictions), (760, "True y", targets)]:
        drawing.add_text(heading, x, HEADER_Y, size=19)
        for position, value in enumerate(values[: tables.MAX_ROWS]):
            text = "unknown" if np.isnan(value) else format_value(value)
            drawing.add_text(text, x, get_row_y(position - 0.5), size=20, bold=values is predictions)
    return "The offset and the scale, which fit takes from the training targets, convert z to the targets' units."


def _draw_probabilities(
    drawing: Drawing, kind: TaskKind, names: Sequence[str], logits: Tensor, targets: np.ndarray
) -> str:
    is_multiclass = kind is TaskKind.CLASSES
    probabilities = to_array(logits.softmax(0) if is_multiclass else logits.sigmoid())
    predicted = int(logits.argmax())
    priorities = probabilities + (targets == 1) + (np.arange(len(logits)) == predicted)
    shown = np.sort(np.argsort(-priorities, kind="stable")[: tables.MAX_ROWS])
    drawing.add_text("Class" if is_multiclass else "Label", 20, HEADER_Y, size=19, align="left")
    drawing.add_text("Logit z", LOGIT_X, HEADER_Y, size=19)
    drawing.add_text("Probability p", BAR_X, HEADER_Y, size=19, align="left")
    drawing.add_text("Truth", LABEL_X, HEADER_Y, size=19)
    for position, index in enumerate(shown):
        y = get_row_y(position - 0.5)
        is_bold = is_multiclass and bool(index == predicted)
        _draw_name(drawing, names[index], position, bold=is_bold)
        drawing.add_text(format_value(float(logits[index])), LOGIT_X, y, size=TEXT_SIZE, bold=is_bold)
        drawing.rectangles.append((Box(BAR_X, y - 12, BAR_WIDTH, 24), make_translucent(GREY, 0.15)))
        drawing.rectangles.append((Box(BAR_X, y - 12, BAR_WIDTH * probabilities[index], 24), get_class_color(index)))
        drawing.add_text(f"{probabilities[index]:.1%}", PROBABILITY_X, y, size=TEXT_SIZE, bold=is_bold)
        if not np.isnan(targets[index]):
            drawing.add_text("yes" if targets[index] else "no", LABEL_X, y, size=TEXT_SIZE, bold=bool(targets[index]))
    if not is_multiclass:
        return "The sigmoid turns each logit into the probability of its own label."
    caption = f"The softmax turns the logits into probabilities. The predicted class is {names[predicted]}"
    if np.isnan(targets).any():
        return f"{caption}, and there is no label."
    if targets[predicted]:
        return f"{caption}, which is correct."
    return f"{caption}, but the label is {names[int(targets.argmax())]}."
