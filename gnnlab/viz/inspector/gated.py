"""The recording of a gated GNN (`GPNN`). Each phase that updates a node takes the role of a layer."""

from copy import copy, deepcopy
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn

from gnnlab.graph import Graph
from gnnlab.models import GPNN
from gnnlab.models.phases import PhasePlan
from gnnlab.models.updates import GRU, LSTM
from gnnlab.viz.inspector.traces import (
    INPUT_TERM,
    MATRIX_TERM,
    SUM_TERM,
    WEIGHT_TERM,
    LayerTrace,
    Notation,
    Recording,
    Row,
    Step,
    compute_aggregate,
    confirm_update,
    get_row_entries,
)


class PhaseRecord(NamedTuple):
    """What `GPNN.run_phase` read and wrote. The rows are those of `plan.nodes`."""

    plan: PhasePlan
    H: Tensor  # the states before the phase
    messages: Tensor  # (nodes, edge types, state)
    new_H: Tensor


def record_gpnn(model: GPNN, graph: Graph) -> Recording:
    records: list[PhaseRecord] = []

    def record_phase(plan: PhasePlan, H: Tensor) -> Tensor:
        new_H = model.run_phase(plan, H)
        messages = model.message(H[:, : model.state]).unflatten(1, (-1, model.state))
        records.append(PhaseRecord(plan, H, messages, new_H))
        return new_H

    recorder = copy(model)  # it shares the parameters, and `model` keeps its own `run_phase`
    vars(recorder)["run_phase"] = record_phase
    final_states, *outputs = recorder.states(graph)
    update = deepcopy(model.update).requires_grad_(False)
    notation = _get_notation(model)
    reduce = model.aggregate
    first_layer_input = "h" if model.skip is None else "[h ‖ x]"

    def trace_layers(node: int, _: int) -> list[LayerTrace]:
        traces = []
        for index, record in enumerate(records):
            updated_nodes = record.plan.nodes[: record.plan.update_count]
            for row in (updated_nodes == node).nonzero()[:, 0].tolist():
                title = f"Phase {index + 1} of {len(records)}"
                trace = _trace_phase(record, row, title, notation, update, reduce)
                traces.append(replace(trace, column_basis=final_states[node]))
        return traces

    def trace_readout(node: int) -> list[Row]:
        rows = [Row("Final state", "h", final_states[node])]
        for index, output in enumerate(outputs):
            layer_input = "tanh(•)" if index else first_layer_input
            rows.append(Row(f"Output network, layer {index + 1}", f"{layer_input} W + b", output[node]))
        return rows

    return Recording(trace_layers=trace_layers, embeddings=outputs[-1], trace_node_readout=trace_readout)


def _trace_phase(
    record: PhaseRecord, row: int, title: str, notation: Notation, update: nn.Module, reduce: str
) -> LayerTrace:
    state_size = record.messages.shape[2]
    senders, values, weights = _get_messages(record, row, reduce)
    aggregate = record.plan.aggregate(record.messages.flatten(0, 1), reduce)[row]
    confirm_update([Row("", "", compute_aggregate(values, weights))], aggregate, title)
    rows = _trace_update(update, aggregate, record.H[row])
    return LayerTrace(
        title=title,
        notation=notation,
        senders=record.plan.nodes[senders],
        inputs=record.H[senders, :state_size],
        values=values,
        weights=weights,
        aggregate=aggregate,
        update=confirm_update(rows, record.new_H[row, :state_size], title),
    )


def _get_messages(record: PhaseRecord, row: int, reduce: str) -> tuple[Tensor, Tensor, Tensor | None]:
    """Return the senders to `row`, as rows of the record, with their messages and the weights of those."""
    plan = record.plan
    type_count = record.messages.shape[1]
    messages = record.messages.flatten(0, 1)
    if reduce != "max":
        columns, weights = get_row_entries(plan.gather, row)
        return columns // type_count, messages[columns], weights  # one message for each sender and edge type
    edges = plan.gather.take_rows((plan.receivers == row).nonzero()[:, 0])
    senders = torch.full((len(edges),), row, device=edges.device)  # an edge of no type sends 0, and has no entry
    senders[edges.row_indices.long()] = edges.column_indices.long() // type_count
    return senders, edges @ messages, None


def _trace_update(update: nn.Module, a: Tensor, state: Tensor) -> list[Row]:
    h = state[: len(a)]
    rows = [Row("Aggregate", "a", a), Row("Previous state", "h", h)]
    if isinstance(update, GRU):
        z, r = (a @ update.W_gates + h @ update.U_gates + update.b_gates).sigmoid().chunk(2)
        c = (a @ update.W_c + (r * h) @ update.U_c + update.b_c).tanh()
        return [
            *rows,
            Row("Update gate", "z = σ(a W_z + h U_z + b_z)", z),
            Row("Reset gate", "r = σ(a W_r + h U_r + b_r)", r),
            Row("Candidate", "c = tanh(a W_c + (r ⊙ h) U_c + b_c)", c),
            Row("New state", "h′ = z ⊙ h + (1 − z) ⊙ c", z * h + (1 - z) * c),
        ]
    if isinstance(update, LSTM):
        i, f, g, o = (update.weight_ih @ a + update.bias_ih + update.weight_hh @ h + update.bias_hh).chunk(4)
        cell_state = f.sigmoid() * state[len(a) :] + i.sigmoid() * g.tanh()
        return [
            *rows,
            Row("Input gate", "i = σ(a W_i + h U_i + b_i)", i.sigmoid()),
            Row("Forget gate", "f = σ(a W_f + h U_f + b_f)", f.sigmoid()),
            Row("Candidate", "g = tanh(a W_g + h U_g + b_g)", g.tanh()),
            Row("Cell state", "c′ = f ⊙ c + i ⊙ g", cell_state),
            Row("Output gate", "o = σ(a W_o + h U_o + b_o)", o.sigmoid()),
            Row("New state", "h′ = o ⊙ tanh(c′)", o.sigmoid() * cell_state.tanh()),
        ]
    return [*rows, Row("New state", "h′ = U(h, a)", update(a[None], state[None])[0])]


def _get_notation(model: GPNN) -> Notation:
    value = "h_v"
    message_terms = [("h_v", INPUT_TERM)]
    if model.schema.edges.width:
        value = "M_c(h_v)"
        message_terms = [("M_c(", MATRIX_TERM), ("h_v", INPUT_TERM), (")", MATRIX_TERM)]
    terms = [("Σ_v", SUM_TERM), ("w_{vu}", WEIGHT_TERM), *message_terms]
    definition = f"a = Σ_v w_{{vu}} {value}"
    if model.aggregate == "max":
        terms = [("max_v", SUM_TERM), *message_terms]
        definition = f"a = max_v {value}"
    update_name = "U"
    update_caption = "The update function computes the new state from the aggregate and the previous state."
    if isinstance(model.update, GRU):
        update_name = "GRU"
        update_caption = "An entry whose update gate z is near 1 keeps its value. Near 0, it takes the candidate's."
    elif isinstance(model.update, LSTM):
        update_name = "LSTM"
        update_caption = "The forget gate scales the previous cell state, and the input gate scales the candidate."
    return Notation(
        equation=[(f"h′_u = {update_name}(h_u,", Step.UPDATE), *terms, (")", Step.UPDATE)],
        definition=definition,
        definition_steps=Step.AGGREGATE,
        receiver="u",
        sender="v",
        input="h_v",
        value=value,
        weight="w_{vu}",
        aggregate="a",
        aggregate_caption="With these weights, it is a mean." if model.aggregate == "mean" else "",
        weight_caption=f"The weights make the aggregate the {model.aggregate} of this phase's messages.",
        update_caption=update_caption,
    )
