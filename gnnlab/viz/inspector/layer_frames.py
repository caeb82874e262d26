"""The frames of one layer: neighbours, transform, weights, messages, aggregate and update."""

import numpy as np
import torch

from gnnlab.graph import Graph
from gnnlab.sparse import take_rows
from gnnlab.viz.arrays import to_array
from gnnlab.viz.colors import ORANGE
from gnnlab.viz.drawing import Drawing
from gnnlab.viz.formatting import format_count
from gnnlab.viz.geometry import Box
from gnnlab.viz.inspector import frames, nodes, tables
from gnnlab.viz.inspector.frames import Frame, join_sentences
from gnnlab.viz.inspector.tables import LEFT_CELLS_X, RIGHT_CELLS_X, TEXT_SIZE, Columns, get_row_y
from gnnlab.viz.inspector.traces import LayerTrace, Step
from gnnlab.viz.typesetting import truncate_text

MAX_SENDER_ROWS = tables.MAX_ROWS - 1  # the last row of the table is the aggregate
RECEIVER_X = 44
SENDER_X = 150
NAME_X = 170
WEIGHT_X = 587
MAP_BOX = Box(545, 120, 350, 345)
MAX_EDGE_WIDTH = 9


class LayerPainter:
    """Draws the steps of one `LayerTrace`. Senders beyond the table's capacity share its last row."""

    def __init__(self, graph: Graph, node: int, trace: LayerTrace) -> None:
        self.graph = graph
        self.node = node
        self.trace = trace
        self.notation = trace.notation
        self.node_name = truncate_text(nodes.get_node_name(graph, node), 300, TEXT_SIZE)

        self.columns = tables.choose_columns(self._get_column_basis())
        values = self.columns.select(trace.values)
        weights = None if trace.weights is None else to_array(trace.weights)
        order = self._rank_senders(values, weights)
        self.senders = trace.senders[order].tolist()
        self.values = values[order]
        self.weights = None if weights is None else weights[order]
        self.shown_count = len(order) if len(order) <= MAX_SENDER_ROWS else MAX_SENDER_ROWS - 1
        self.hidden_count = len(order) - self.shown_count
        self.row_count = min(len(order), MAX_SENDER_ROWS)

        shown_rows = torch.as_tensor(order[: self.shown_count], device=trace.senders.device)
        inputs = take_rows(trace.inputs, shown_rows).to_dense()
        self.has_transform = self.notation.value != self.notation.input
        self.input_columns = tables.choose_columns(inputs.abs().sum(0)) if self.has_transform else self.columns
        self.inputs = self.input_columns.select(inputs)

    def _get_column_basis(self) -> torch.Tensor:
        """Return the vector whose extreme entries are displayed: by default the aggregate, unless it is 0."""
        trace = self.trace
        if trace.column_basis is not None:
            return trace.column_basis
        if trace.projects_aggregate or trace.aggregate.any():
            return trace.aggregate
        return trace.update[-1].vector

    def _rank_senders(self, values: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """Order the senders by weight, or by the number of maxima that they supply. The node itself is first."""
        priorities = (values == values.max(axis=0, initial=-np.inf)).sum(axis=1) if weights is None else np.abs(weights)
        is_other = to_array(self.trace.senders) != self.node
        return np.lexsort((-priorities, is_other))

    def draw_frames(self) -> list[Frame]:
        painters = [(Step.NEIGHBORS, "Neighbours", self._draw_neighbors)]
        if self.senders and self.has_transform:
            painters.append((Step.TRANSFORM, "Transform", self._draw_transform))
        if self.senders and self.weights is not None:
            painters.append((Step.WEIGHTS, self.notation.weight_name, self._draw_weights))
        if self.senders:
            painters.append((Step.MESSAGES, "Messages", self._draw_messages))
        painters.append((Step.AGGREGATE, "Aggregate", self._draw_aggregate))
        painters.append((Step.UPDATE, "Update", self._draw_update))

        step_names = [name for _, name, _ in painters]
        definition = [(self.notation.definition, self.notation.definition_steps)]
        result = []
        for step, name, paint in painters:
            drawing = Drawing()
            frames.draw_steps(drawing, self.trace.title, step_names, name)
            frames.draw_equation(drawing, self.notation.equation, step)
            frames.draw_equation(drawing, definition, step, y=frames.DEFINITION_Y, size=frames.DEFINITION_SIZE)
            if step is not Step.UPDATE:
                self._draw_senders(drawing, step)
            result.append(Frame(drawing, step, name, paint(drawing)))
        return result

    # Each step draws its part of the table, and returns its caption.

    def _draw_neighbors(self, drawing: Drawing) -> str:
        nodes.draw_map(drawing, MAP_BOX, self.graph, self.node, self.senders)
        if not self.senders:
            return f"Node {self.node_name} receives no message here."
        self._draw_group(drawing, LEFT_CELLS_X, "Input", self.notation.input, self.input_columns, self.inputs)
        other_count = len(set(self.senders) - {self.node})
        sources = [format_count(other_count, "other node")] if other_count else []
        if self.node in self.senders:
            sources.append("itself" if other_count else "itself only")
        caption = f"Node {self.node_name} receives from {' and from '.join(sources)}."
        return join_sentences(caption, "Each row is a sender's input.", tables.describe_columns(self.input_columns))

    def _draw_transform(self, drawing: Drawing) -> str:
        self._draw_inputs_with_arrows(drawing)
        self._draw_group(drawing, RIGHT_CELLS_X, "Transformed", self.notation.value, self.columns, self.values)
        caption = (
            "Each sender's input goes through the same learned function, "
            f"from width {self.input_columns.width:,} to width {self.columns.width:,}."
        )
        return join_sentences(caption, tables.describe_columns(self.columns))

    def _draw_weights(self, drawing: Drawing) -> str:
        assert self.weights is not None
        name = "Transformed" if self.has_transform else "Input"
        self._draw_group(drawing, LEFT_CELLS_X, name, self.notation.value, self.columns, self.values)
        drawing.add_formula(self.notation.weight, WEIGHT_X, tables.HEADER_Y, size=19)
        for row, weight in enumerate(self.weights[: self.shown_count]):
            drawing.add_text("×", WEIGHT_X - 45, get_row_y(row), size=TEXT_SIZE)
            drawing.add_text(tables.format_value(weight), WEIGHT_X, get_row_y(row), size=TEXT_SIZE, bold=True)
        if self.hidden_count:
            total = tables.format_value(self.weights[self.shown_count :].sum())
            drawing.add_text(total, WEIGHT_X, get_row_y(self.shown_count), size=TEXT_SIZE, bold=True)
            drawing.add_text("together:", WEIGHT_X - 40, get_row_y(self.shown_count), size=TEXT_SIZE, align="right")
        return self.notation.weight_caption

    def _draw_messages(self, drawing: Drawing) -> str:
        messages = self._compute_message_rows()
        formula = self.notation.value
        if self.weights is None:
            self._draw_inputs_with_arrows(drawing)
            if self.hidden_count:
                y = get_row_y(self.shown_count)
                drawing.add_text("their maximum:", RIGHT_CELLS_X - 16, y, size=TEXT_SIZE, align="right")
            caption = "The messages are sent unscaled, because a maximum uses no edge weights."
        else:
            self._draw_weights(drawing)
            for row in range(self.shown_count):
                drawing.add_text("=", WEIGHT_X + 45, get_row_y(row), size=TEXT_SIZE)
            formula = f"{self.notation.weight} {formula}"
            caption = "Each message is the sender's vector times the weight of its edge."
        tables.draw_header(drawing, RIGHT_CELLS_X, "Message", formula, self.columns)
        limit = np.abs(messages).max()
        for row, message in enumerate(messages):
            tables.draw_cells(drawing, RIGHT_CELLS_X, row, message, limit)
        if self.hidden_count:
            reduction = "maximum" if self.weights is None else "sum"
            caption += f" The last row is the {reduction} of the other {self.hidden_count:,} messages."
        return caption

    def _draw_aggregate(self, drawing: Drawing) -> str:
        reduction = "maximum" if self.weights is None else "sum"
        caption = f"The aggregate is the {reduction} of {format_count(len(self.senders), 'message')}, entry by entry."
        if self.senders:
            self._draw_messages(drawing)
            caption = join_sentences(caption, self.notation.aggregate_caption)
        else:
            tables.draw_header(drawing, RIGHT_CELLS_X, "", "", self.columns)
            caption = "Without messages, the aggregate is 0."
        aggregate = self.columns.select(self.trace.aggregate)
        row = self.row_count + 0.2
        label = f"Aggregate {self.notation.aggregate}".strip() + f" = {reduction} of the messages"
        drawing.add_formula(label, RIGHT_CELLS_X - 16, get_row_y(row), size=19, align="right")
        tables.draw_cells(drawing, RIGHT_CELLS_X, row, aggregate, np.abs(aggregate).max(), outlined=True)
        return join_sentences(caption, tables.describe_columns(self.columns))

    def _draw_update(self, drawing: Drawing) -> str:
        rows = self.trace.update
        columns = self.columns
        if self.trace.projects_aggregate:
            tie_breaker = 1e-3 * rows[0].vector  # among the outputs that ReLU set to 0
            columns = tables.choose_columns(rows[-1].vector + tie_breaker)
        drawing.add_text(f"Node {self.node_name}", 20, tables.HEADER_Y + 22, size=19, align="left", bold=True)
        frames.draw_rows(drawing, rows, [columns] * len(rows))
        return join_sentences(self.notation.update_caption, tables.describe_columns(columns))

    # Parts of the table

    def _compute_message_rows(self) -> np.ndarray:
        """Return the shown messages, followed by one row that combines the others."""
        messages = self.values if self.weights is None else self.weights[:, None] * self.values
        if not self.hidden_count:
            return messages
        hidden = messages[self.shown_count :]
        combined = hidden.max(axis=0) if self.weights is None else hidden.sum(axis=0)
        return np.vstack([messages[: self.shown_count], combined])

    def _draw_inputs_with_arrows(self, drawing: Drawing) -> None:
        self._draw_group(drawing, LEFT_CELLS_X, "Input", self.notation.input, self.input_columns, self.inputs)
        for row in range(self.shown_count):
            drawing.add_arrow((WEIGHT_X - 35, get_row_y(row)), (WEIGHT_X + 35, get_row_y(row)), width=1.5)

    def _draw_group(
        self, drawing: Drawing, x: float, name: str, formula: str, columns: Columns, vectors: np.ndarray
    ) -> None:
        tables.draw_header(drawing, x, name, formula, columns)
        shown = vectors[: self.shown_count]
        limit = np.abs(shown).max()
        for row, vector in enumerate(shown):
            tables.draw_cells(drawing, x, row, vector, limit)

    def _draw_senders(self, drawing: Drawing, step: Step) -> None:
        """Draw the receiver, and each sender beside its row. From `Step.WEIGHTS` on, an edge's width is its weight."""
        receiver = (RECEIVER_X, get_row_y((max(self.row_count, 1) - 1) / 2))
        drawing.add_formula(f"Node {self.notation.receiver}", RECEIVER_X, tables.HEADER_Y, size=19)
        drawing.dots.append((receiver, nodes.get_node_style(self.graph, self.node, 15)))
        nodes.draw_ring(drawing, receiver, 23)
        shown_nodes = [self.node, *self.senders[: self.shown_count]]
        names = [nodes.get_node_name(self.graph, node) for node in shown_nodes]
        receiver_name, *sender_names = nodes.shorten_names(names, LEFT_CELLS_X - NAME_X - 4, TEXT_SIZE)
        receiver_name = truncate_text(receiver_name, 2 * RECEIVER_X - 4, TEXT_SIZE, bold=True)
        drawing.add_text(receiver_name, RECEIVER_X, receiver[1] + 40, size=TEXT_SIZE, bold=True)
        if self.senders:
            drawing.add_formula(f"Sender {self.notation.sender}", SENDER_X - 12, tables.HEADER_Y, size=19, align="left")

        for row, sender in enumerate(self.senders[: self.shown_count]):
            point = (SENDER_X, get_row_y(row))
            drawing.dots.append((point, nodes.get_node_style(self.graph, sender, 11)))
            name = "itself" if sender == self.node else sender_names[row]
            drawing.add_text(name, NAME_X, point[1], size=TEXT_SIZE, align="left")
            drawing.edges.append((point, receiver, step is Step.MESSAGES))
            if self.weights is not None and step not in Step.NEIGHBORS | Step.TRANSFORM:
                largest_weight = np.abs(self.weights).max() or 1
                width = MAX_EDGE_WIDTH * abs(self.weights[row]) / largest_weight
                drawing.add_line(point, receiver, width=width, color=ORANGE)
        if self.hidden_count:
            y = get_row_y(self.shown_count)
            drawing.add_text(f"{self.hidden_count:,} more", SENDER_X - 10, y, size=TEXT_SIZE, align="left")
