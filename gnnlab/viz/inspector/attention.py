"""Recordings of the models that aggregate once for each head or channel: GAT and EGNN."""

from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor

from gnnlab.channels import Channels, DoublyStochastic
from gnnlab.data.molecules import BOND_CHANNELS
from gnnlab.graph import Graph
from gnnlab.models import EGNN, GAT
from gnnlab.sparse import Matrix, convert_to_sparse, take_rows
from gnnlab.viz.inspector.nodes import is_molecule
from gnnlab.viz.inspector.traces import (
    INPUT_TERM,
    MATRIX_TERM,
    SUM_TERM,
    WEIGHT_TERM,
    Equation,
    LayerTrace,
    Notation,
    Recording,
    Row,
    Step,
    compute_aggregate,
    confirm_update,
    get_row_entries,
)

DIRECTION_NAMES = ("along the edges", "against the edges", "both directions")


@dataclass(frozen=True, kw_only=True)
class ParallelLayer:
    """One layer on the whole graph. It has P parts, which are heads or channels."""

    title: str
    notation: Notation
    output_symbol: str
    part_titles: list[str]
    H: Matrix  # (N, input width)
    Z: Tensor  # (N, P, width): the transformed embeddings
    edge_weights: Channels  # (N · P, N · P), in which row i · P + p is node i in part p
    bias: Tensor | None = None  # (P, width)
    has_activation: bool
    output: Tensor  # (N, P, width)

    def trace_node(self, node: int, part: int) -> LayerTrace:
        part_count = self.Z.shape[1]
        part = min(part, part_count - 1)  # the layers of a GAT can differ in their number of heads
        columns, weights = _get_edge_weights(self.edge_weights, node * part_count + part)
        senders = columns // part_count
        values = self.Z[senders, part]
        aggregate = compute_aggregate(values, weights)

        notation = self.notation
        rows = [Row("Aggregate", f"Σ_j {notation.weight} {notation.value}", aggregate)]
        h = aggregate
        if self.bias is not None:
            h = h + self.bias[part]
            rows += [Row("Bias", "b", self.bias[part]), Row("Their sum", "", h)]
        if self.has_activation:
            h = F.elu(h)
            rows.append(Row("Activation", "ELU(•)", h))
        rows.append(Row(f"Output, {self.part_titles[part]}", self.output_symbol, h))
        return LayerTrace(
            title=f"{self.title}, {self.part_titles[part]}",
            notation=notation,
            senders=senders,
            inputs=take_rows(self.H, senders),
            values=values,
            weights=weights,
            aggregate=aggregate,
            update=confirm_update(rows, self.output[node, part], self.title),
        )


def _get_edge_weights(edge_weights: Channels, row: int) -> tuple[Tensor, Tensor]:
    """Return the column indices and the values of one row, without forming a doubly stochastic product."""
    if not isinstance(edge_weights, DoublyStochastic):
        return get_row_entries(edge_weights, row)
    one_hot = edge_weights.T.values.new_zeros(len(edge_weights.T), 1)
    one_hot[row] = 1
    weights = (edge_weights @ one_hot)[:, 0]  # the matrix is symmetric, so this column is the row
    columns = weights.nonzero()[:, 0]
    return columns, weights[columns]


def _format_equation(output: str, weight: str, bias: str, has_activation: bool) -> Equation:
    prefix = f"{output} = ELU(" if has_activation else f"{output} ="
    suffix = f"{bias})" if has_activation else bias
    terms = [("Σ_j", SUM_TERM), (weight, WEIGHT_TERM), ("h_j", INPUT_TERM), ("W", MATRIX_TERM)]
    return [(prefix, Step.UPDATE), *terms, (suffix, Step.UPDATE)]


def _describe_update(has_activation: bool, part_count: int, part_kind: str, combination: str) -> str:
    caption = "The last layer has no activation."
    if has_activation:
        caption = "ELU keeps positive entries, and maps negative ones into (−1, 0)."
    if part_count > 1:
        caption += f" The outputs of the {part_count} {part_kind}s are then {combination}."
    return caption


def _trace_mean(parts: Tensor, part_kind: str, model_output: Tensor) -> list[Row]:
    """Return the rows that average the (P, width) outputs of the heads or channels."""
    rows = [Row(f"Output, {part_kind} {index + 1}", "", vector) for index, vector in enumerate(parts)]
    rows.append(Row(f"Mean of the {len(parts)} {part_kind}s", "", parts.mean(0)))
    return confirm_update(rows, model_output, "Readout")


def record_gat(model: GAT, graph: Graph) -> Recording:
    hidden, logits = model.states(graph)
    A = model.get_operator(graph)
    head_logits = model.second(hidden, A)  # before the mean over the heads
    inputs = [model.get_features(graph), hidden]
    outputs = [hidden, head_logits]
    layers = []
    for index, module in enumerate([model.first, model.second]):
        heads = module.heads
        is_hidden = index == 0
        Z = (inputs[index] @ module.weight).unflatten(1, (heads, -1))
        notation = Notation(
            equation=_format_equation("h′_i", "α_{ij}", "+ b", is_hidden),
            definition="α_{ij} = softmax_j LeakyReLU(a · [h_i W ‖ h_j W])",
            weight="α_{ij}",
            weight_name="Attention",
            weight_caption="The attention weights depend on the embeddings at both ends of each edge, and sum to 1.",
            update_caption=_describe_update(is_hidden, heads, "head", "concatenated" if is_hidden else "averaged"),
        )
        layer = ParallelLayer(
            title=f"Layer {index + 1} of 2",
            notation=notation,
            output_symbol="h′_i",
            part_titles=[f"head {head + 1}" for head in range(heads)],
            H=inputs[index],
            Z=Z,
            edge_weights=convert_to_sparse(module.compute_attention(Z, A)),
            bias=module.bias.clone().view(heads, -1),
            has_activation=is_hidden,
            output=outputs[index].unflatten(1, (heads, -1)),
        )
        layers.append(layer)

    def trace_readout(node: int) -> list[Row]:
        rows = _trace_mean(layers[-1].output[node], "head", logits[node])
        return rows if len(rows) > 2 else []

    return Recording(
        trace_layers=lambda node, head: [layer.trace_node(node, head) for layer in layers],
        embeddings=logits,
        trace_node_readout=trace_readout,
        part_names=[str(head + 1) for head in range(max(model.first.heads, model.second.heads))],
    )


def record_egnn(model: EGNN, graph: Graph) -> Recording:
    states = model.states(graph)
    _, (_, *edge_weights) = model.trace(graph)
    if model.dense is not None:
        states[-1] = F.elu(states[-1])  # `read_out` applies the last activation
    inputs = [model.get_features(graph), *states]
    channel_count = states[0].shape[1] // model.layers[0].get_parameter("weight").shape[1]
    layers = []
    for index, module in enumerate(model.layers):
        Z = inputs[index] @ module.get_parameter("weight")
        has_activation = index < len(states) - 1 or model.dense is not None
        layer = ParallelLayer(
            title=f"Layer {index + 1} of {len(states)}",
            notation=_get_egnn_notation(model, has_activation, channel_count),
            output_symbol="h′_{ip}",
            part_titles=[f"channel {channel + 1}" for channel in range(channel_count)],
            H=inputs[index],
            Z=Z[:, None].expand(-1, channel_count, -1),
            edge_weights=edge_weights[index],
            has_activation=has_activation,
            output=states[index].unflatten(1, (channel_count, -1)),
        )
        layers.append(layer)

    pooled = model.apply_pool(graph, states[-1])
    outputs = pooled.unflatten(1, (channel_count, -1)).mean(1) if model.dense is None else model.dense(pooled)
    has_dense_layer = model.dense is not None

    def trace_head(row: int) -> list[Row]:
        if has_dense_layer:
            return [Row("Dense layer", "• W + b", outputs[row])]
        return _trace_mean(pooled[row].view(channel_count, -1), "channel", outputs[row])

    return Recording(
        trace_layers=lambda node, channel: [layer.trace_node(node, channel) for layer in layers],
        embeddings=states[-1],
        trace_head=trace_head,
        part_kind="channel",
        part_names=_get_channel_names(model, graph, channel_count),
    )


def _get_egnn_notation(model: EGNN, has_activation: bool, channel_count: int) -> Notation:
    normalization = "DS" if model.doubly_stochastic else "normalise"
    if model.attention:
        weight = "α_{ijp}"
        definition = f"α_{{ijp}} = {normalization}(exp LeakyReLU(a · [h_i W ‖ h_j W]) E_{{ijp}})"
        weight_caption = "Each weight is an attention score times the edge's value in this channel, normalised."
    else:
        weight = "E_{ijp}"
        definition = f"E_p = {normalization}(Ê_p)"
        weight_caption = "The weights are this channel's edge values, normalised. They are not learned."
    if model.doubly_stochastic:
        weight_caption += " Doubly stochastic normalisation (DS) also gives a weight to nodes that are not adjacent."
    combination = "concatenated" if has_activation else "averaged"
    return Notation(
        equation=_format_equation("h′_{ip}", weight, "", has_activation),
        definition=definition,
        weight=weight,
        weight_name="Attention" if model.attention else "Weights",
        weight_caption=weight_caption,
        update_caption=_describe_update(has_activation, channel_count, "channel", combination),
    )


def _get_channel_names(model: EGNN, graph: Graph, channel_count: int) -> list[str]:
    """Return the number and the meaning of each channel, in the order of `channels.build_channels`."""
    edges = model.schema.edges
    names = ["edges"]
    if edges.width:
        names = [f"edge feature {index + 1}" for index in range(edges.width)]
    if edges.width and edges.columns:
        names = [str(column.name if column.category is None else column.category) for column in edges.columns]
    elif edges.width and is_molecule(graph):
        names = list(BOND_CHANNELS)
    if channel_count > len(names):
        names = [f"{name}, {direction}" for direction in DIRECTION_NAMES for name in names]
    return [f"{index + 1}: {name}" for index, name in enumerate(names)]
