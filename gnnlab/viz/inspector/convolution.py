"""Recordings of the models whose edge weights are fixed by the graph: GCN and GraphSAGE."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from gnnlab.graph import Graph
from gnnlab.models import GCN, GCNLayer, GraphSAGE, SAGELayer
from gnnlab.models.stack import Stack
from gnnlab.sparse import Matrix, SparseMatrix, take_rows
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
from gnnlab.viz.model_access import describe_operator


class StackLayer:
    """A copy of one layer of a `Stack`, with its input and output on the whole graph."""

    def __init__(self, model: Stack, index: int, A: SparseMatrix, embeddings: list[Matrix]) -> None:
        self.title = f"Layer {index + 1} of {len(model.layers)}"
        self.module = deepcopy(model.layers[index]).requires_grad_(False)
        self.operator = model.operator
        self.A = A
        self.H = embeddings[index]
        self.output = embeddings[index + 1].to_dense()
        self.bias = model.biases[index].clone() if model.biases else None
        self.is_hidden = index < len(model.layers) - 1
        self.normalizes = self.is_hidden and isinstance(model, GraphSAGE) and model.normalize
        self.is_residual = self.is_hidden and model.residual and index > 0

    def get_input(self, node: int) -> Tensor:
        return take_rows(self.H, torch.tensor([node], device=self.H.device)).to_dense()[0]

    def format_equation(self, receiver: str, terms: list[tuple[str, Step]]) -> list[tuple[str, Step]]:
        """Return the equation whose pre-activation is `terms`."""
        prefix = f"h′_{receiver} ="
        suffix = ""
        if self.is_hidden:
            prefix += " unit(ReLU(" if self.normalizes else " ReLU("
            suffix = "))" if self.normalizes else ")"
        if self.is_residual:
            suffix += f" + h_{receiver}"
        return [(prefix, Step.UPDATE), *terms, (suffix, Step.UPDATE)]

    def trace_update(self, node: int, receiver: str, terms: list[Row]) -> list[Row]:
        """Return the rows from the `terms` of the pre-activation to the layer's output."""
        rows = list(terms)
        h = torch.stack([term.vector for term in terms]).sum(0)
        if len(terms) > 1:
            rows.append(Row("Their sum", "", h))
        if self.is_hidden:
            h = h.relu()
            rows.append(Row("Activation", "ReLU(•)", h))
        if self.normalizes:
            h = F.normalize(h, dim=0)
            rows.append(Row("Scaled to length 1", "unit(•)", h))
        if self.is_residual:
            h = h + self.get_input(node)
            rows.append(Row("Residual connection", f"• + h_{receiver}", h))
        rows.append(Row("New embedding" if self.is_hidden else "Output of the last layer", f"h′_{receiver}", h))
        return confirm_update(rows, self.output[node], self.title)

    def describe_activation(self) -> str:
        if self.is_hidden:
            return "ReLU sets each negative entry to 0."
        return "The last layer has no activation."


def record_gcn(model: GCN, graph: Graph) -> Recording:
    return _record_stack(model, graph, GCNLayer, _trace_gcn_layer)


def record_graphsage(model: GraphSAGE, graph: Graph) -> Recording:
    return _record_stack(model, graph, SAGELayer, _trace_sage_layer)


def _record_stack(
    model: Stack, graph: Graph, layer_type: type, trace_layer: Callable[[int, StackLayer], LayerTrace]
) -> Recording:
    for module in model.layers:
        if not isinstance(module, layer_type):
            raise TypeError(
                f"inspect_model covers a {type(model).__name__} whose layers are {layer_type.__name__}s, "
                f"got a {type(module).__name__}."
            )
    states = model.states(graph)
    A = model.get_operator(graph)
    embeddings = [model.get_features(graph), *states]
    layers = [StackLayer(model, index, A, embeddings) for index in range(len(states))]
    return Recording(trace_layers=lambda node, _: list(map(partial(trace_layer, node), layers)), embeddings=states[-1])


def _trace_gcn_layer(node: int, layer: StackLayer) -> LayerTrace:
    senders, weights = get_row_entries(layer.A, node)
    inputs = take_rows(layer.H, senders)
    values = inputs @ layer.module.get_parameter("weight")
    aggregate = compute_aggregate(values, weights)

    symbol, definition = describe_operator(layer.operator)
    weight = f"{symbol}_{{ij}}"
    terms = [("Σ_j", SUM_TERM), (weight, WEIGHT_TERM), ("h_j", INPUT_TERM), ("W", MATRIX_TERM)]
    rows = [Row("Aggregate", f"Σ_j {weight} h_j W", aggregate)]
    if layer.bias is not None:
        terms.append(("+ b", Step.UPDATE))
        rows.append(Row("Bias", "b", layer.bias))
    notation = Notation(
        equation=layer.format_equation("i", terms),
        definition=f"{symbol} = {definition}",
        weight=weight,
        weight_caption="The weights are fixed by the edges and the degrees. They are not learned.",
        update_caption=layer.describe_activation(),
    )
    return LayerTrace(
        title=layer.title,
        notation=notation,
        senders=senders,
        inputs=inputs,
        values=values,
        weights=weights,
        aggregate=aggregate,
        update=layer.trace_update(node, "i", rows),
    )


def _trace_sage_layer(node: int, layer: StackLayer) -> LayerTrace:
    module = layer.module
    assert isinstance(module, SAGELayer)
    senders, mean_weights = get_row_entries(layer.A, node)
    inputs = take_rows(layer.H, senders)
    if module.pool is None:
        values = inputs
        weights = mean_weights
        value = "h_u"
        terms = [("Σ_u", SUM_TERM), ("M_{vu}", WEIGHT_TERM), ("h_u", INPUT_TERM)]
        definition = f"m_v = Σ_u M_{{vu}} h_u,   M = {describe_operator(layer.operator)[1]}"
    else:
        values = module.pool(inputs).relu()
        weights = None
        value = "ReLU(h_u W_{pool} + b_{pool})"
        terms = [
            ("max_u", SUM_TERM),
            ("ReLU(", MATRIX_TERM),
            ("h_u", INPUT_TERM),
            ("W_{pool} + b_{pool})", MATRIX_TERM),
        ]
        definition = f"m_v = max_u {value}"
    aggregate = compute_aggregate(values, weights)

    rows = [Row("From the aggregate", "m_v W_{neigh}", aggregate @ module.others.weight)]
    own_term = ""
    update_caption = "The aggregate, which includes the node itself, is multiplied by a weight matrix."
    if module.own is not None:
        rows.insert(0, Row("From the node itself", "h_v W_{self}", layer.get_input(node) @ module.own))
        own_term = "h_v W_{self} + "
        update_caption = "The node's own embedding and the aggregate each have their own weight matrix."
    bias = module.others.bias if layer.bias is None else module.others.bias + layer.bias
    rows.append(Row("Bias", "b", bias))
    terms = [(f"{own_term}(", Step.UPDATE), *terms, (") W_{neigh} + b", Step.UPDATE)]
    notation = Notation(
        equation=layer.format_equation("v", terms),
        definition=definition,
        definition_steps=Step.WEIGHTS | Step.AGGREGATE,
        receiver="v",
        sender="u",
        input="h_u",
        value=value,
        weight="M_{vu}",
        aggregate="m_v",
        aggregate_caption="" if weights is None else "With these weights, it is the mean of the inputs.",
        weight_caption="The weights of a mean sum to 1. They are not learned.",
        update_caption=f"{update_caption} {layer.describe_activation()}",
    )
    return LayerTrace(
        title=layer.title,
        notation=notation,
        senders=senders,
        inputs=inputs,
        values=values,
        weights=weights,
        aggregate=aggregate,
        update=layer.trace_update(node, "v", rows),
        projects_aggregate=True,
    )
