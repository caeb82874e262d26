"""EGNN as the paper writes it, with N × N × P tensors: the oracle of the tests and the baseline of a benchmark."""

import torch
import torch.nn.functional as F
from torch import Tensor

from gnnlab import Graph
from gnnlab.models import EGNN


def build_dense_channels(graph: Graph) -> Tensor:
    """Return Ê (P, N, N) with self-loops: the edge features if there are any, otherwise the three directions."""
    senders, receivers = graph.edge_index
    E_hat = torch.zeros(max(graph.num_edge_features, 1), graph.num_nodes, graph.num_nodes, device=graph.device)
    if graph.edge_attr is None:
        E_hat[:, receivers, senders] = 1
        E_hat = torch.cat([E_hat, E_hat.mT, E_hat + E_hat.mT])
    else:
        E_hat[:, receivers, senders] = graph.edge_attr.T
    return E_hat + torch.eye(graph.num_nodes, device=graph.device)


def normalize_channels(model: EGNN, E: Tensor) -> Tensor:
    """Apply the model's normalisation to each channel of E: doubly stochastic, by rows, or symmetric."""
    if not model.doubly_stochastic and not model.attention:
        return E / (E.sum(2, keepdim=True) * E.sum(1, keepdim=True)).sqrt()
    T = E / E.sum(2, keepdim=True)
    return (T / T.sum(1, keepdim=True)) @ T.mT if model.doubly_stochastic else T


def compute_dense_output(model: EGNN, graph: Graph, E0: Tensor) -> Tensor:
    """Return the model's output without dropout, from its weights and the normalised channels E⁰."""
    E = E0
    H = graph.x.to(E0.dtype)
    for layer in model.layers:
        Z = H @ layer.get_parameter("weight")
        if model.attention:
            receiver_scores, sender_scores = (Z @ layer.get_parameter("a")).T
            attention = F.leaky_relu(receiver_scores[:, None] + sender_scores, 0.2).exp()
            E = normalize_channels(model, attention * (E if model.adaptive else E0))
        H = F.elu(torch.cat(list(E @ Z), dim=1))
    if model.dense is None:
        return (E @ Z).mean(0)
    if graph.graph_index is not None:
        H = torch.stack([H[graph.graph_index == index].amax(0) for index in range(graph.num_graphs)])
    return model.dense(H)
