"""The two transition functions of Scarselli et al. 2009, whose equations `fixed_point_gnn` lists (notebook 06).

The features l, which the paper calls labels, are constant while the states iterate. So each transition computes their
terms once, in `prepare`, and `step` computes only what depends on the states.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from gnnlab.graph import Graph
from gnnlab.models.layers import Affine, create_weight
from gnnlab.sparse import Matrix, SparseMatrix, compute_reciprocal


class MessageEdges(NamedTuple):
    """The directed edges that carry messages."""

    senders: Tensor  # (E,)
    features: Tensor  # (E, P)
    incoming: SparseMatrix  # (N, E): `incoming @ messages` sums the messages that each node receives
    outgoing: SparseMatrix  # (N, E): the same for the messages that each node sends
    sender_fractions: SparseMatrix  # (E, N): `sender_fractions @ x` is x_u / |ne[u]| for each edge u → n


def build_message_edges(graph: Graph, edge_features: Tensor, directions: bool) -> MessageEdges:
    """With `directions`, each edge also carries a message backwards, and one more feature tells the two apart."""
    edge_index = graph.edge_index
    if directions:
        is_forward = torch.arange(2 * graph.num_edges, device=graph.device) < graph.num_edges
        edge_index = torch.cat([edge_index, edge_index.flip(0)], dim=1)
        edge_features = torch.cat([edge_features.repeat(2, 1), is_forward[:, None].to(edge_features)], dim=1)
    senders, receivers = edge_index
    edge_ids = torch.arange(len(senders), device=graph.device)
    ones = torch.ones(len(senders), device=graph.device)
    shape = (graph.num_nodes, len(senders))
    outgoing = SparseMatrix.from_entries(senders, edge_ids, ones, shape)
    incoming = SparseMatrix.from_entries(receivers, edge_ids, ones, shape)
    sender_fractions = outgoing.scale(rows=compute_reciprocal(outgoing.row_sums())).T
    return MessageEdges(senders, edge_features, incoming, outgoing, sender_fractions)


class EdgeLayer(nn.Module):
    """One affine layer on [l_n, l_(n,u), l_u] for each edge u → n, without concatenating them."""

    def __init__(self, num_features: int, num_edge_features: int, hidden: int) -> None:
        super().__init__()
        self.receiver = Affine(num_features, hidden)
        self.sender = create_weight(num_features, hidden)
        self.edge = create_weight(num_edge_features, hidden)

    def forward(self, labels: Matrix, edges: MessageEdges) -> Tensor:
        receiver_term = edges.incoming.T @ self.receiver(labels)
        sender_term = edges.outgoing.T @ (labels @ self.sender)
        if len(self.edge) == 0:
            return receiver_term + sender_term
        return receiver_term + sender_term + edges.features.to(self.edge.dtype) @ self.edge

    def resize_edge_weight(self, num_edge_features: int) -> None:
        """Initialise `edge` for this many features. The parameter object stays, so an optimiser still holds it."""
        if len(self.edge) != num_edge_features:
            with torch.device("cpu"):
                self.edge.data = create_weight(num_edge_features, self.edge.shape[1]).data.to(self.edge)


class LinearTransition(nn.Module):
    """Eqs. 12 to 14. Whatever the weights, no column of A sums to more than μ."""

    def __init__(self, num_features: int, num_edge_features: int, state: int, hidden: int, mu: float) -> None:
        super().__init__()
        self.state = state
        self.mu = mu
        self.phi_hidden = EdgeLayer(num_features, num_edge_features, hidden)
        self.phi_output = Affine(hidden, state**2)
        self.rho = nn.Sequential(Affine(num_features, hidden), nn.Tanh(), Affine(hidden, state))

    @property
    def edge_layer(self) -> EdgeLayer:
        return self.phi_hidden

    def prepare(self, labels: Matrix, edges: MessageEdges) -> tuple[Tensor, ...]:
        Xi = self.phi_output(self.phi_hidden(labels, edges).tanh_()).tanh_()  # Ξ in Eq. 13: (E, s²)
        b = self.rho(labels)  # Eq. 14
        return Xi.view(-1, self.state, self.state), b

    def step(self, edges: MessageEdges, x: Tensor, Xi: Tensor, b: Tensor) -> Tensor:
        sender_states = edges.sender_fractions @ x  # x_u / |ne[u]|: (E, s)
        messages = (Xi @ sender_states[:, :, None])[:, :, 0]  # Ξ x_u / |ne[u]|
        return b.add(edges.incoming @ messages, alpha=self.mu / self.state)  # Eqs. 12 and 13


class NonlinearTransition(nn.Module):
    """Eq. 3, where h has one hidden layer. Only `compute_penalty` keeps it a contraction."""

    def __init__(self, num_features: int, num_edge_features: int, state: int, hidden: int, mu: float) -> None:
        super().__init__()
        self.mu = mu
        self.from_labels = EdgeLayer(num_features, num_edge_features, hidden)
        self.from_state = create_weight(state, hidden)
        self.output = Affine(hidden, state)
        nn.init.uniform_(self.from_state, -0.01, 0.01)  # small enough to start as a contraction
        nn.init.uniform_(self.output.weight, -0.01, 0.01)

    @property
    def edge_layer(self) -> EdgeLayer:
        return self.from_labels

    def prepare(self, labels: Matrix, edges: MessageEdges) -> tuple[Tensor, ...]:
        bias_sums = edges.incoming.row_lengths[:, None] * self.output.bias  # h's bias, once for each message
        return self.from_labels(labels, edges), self.from_state, self.output.weight, bias_sums

    @staticmethod
    def step(edges: MessageEdges, x: Tensor, label_term: Tensor, V_1: Tensor, V_2: Tensor, bias_sums: Tensor) -> Tensor:
        hidden = (label_term + edges.outgoing.T @ (x @ V_1)).tanh()  # h's hidden layer: (E, hidden)
        return torch.addmm(bias_sums, edges.incoming @ hidden, V_2)  # Eq. 3. The sum commutes with h's linear output

    def column_sums(self, labels: Matrix, edges: MessageEdges, x: Tensor) -> Tensor:
        """(N, s): the absolute column sums of the Jacobian ∂F/∂x at x. The largest is its 1-norm."""
        return edges.outgoing @ self._sum_block_columns(self._compute_preactivation(labels, edges, x))

    def compute_penalty(self, labels: Matrix, edges: MessageEdges, x: Tensor) -> Tensor:
        """p_w = Σ_columns max(column sum − μ, 0)²."""
        preactivation = self._compute_preactivation(labels, edges, x)
        with torch.no_grad():  # few senders exceed μ, and only their edges need a gradient
            exceeds_mu = (edges.outgoing @ self._sum_block_columns(preactivation) > self.mu).any(1)
        edge_ids = exceeds_mu[edges.senders].nonzero()[:, 0]
        block_sums = self._sum_block_columns(preactivation.index_select(0, edge_ids))
        column_sums = torch.zeros_like(x).index_add(0, edges.senders[edge_ids], block_sums)
        return (column_sums - self.mu).relu().square().sum()

    def _compute_preactivation(self, labels: Matrix, edges: MessageEdges, x: Tensor) -> Tensor:
        return self.from_labels(labels, edges) + edges.outgoing.T @ (x @ self.from_state)

    def _sum_block_columns(self, preactivation: Tensor) -> Tensor:
        """(E, s): the absolute column sums of each edge's s × s block of the Jacobian."""
        state = len(self.from_state)
        paths = self.output.weight[:, :, None] * self.from_state.T[:, None, :]  # (hidden, i, j): from x_j to h_i
        blocks = (1 - preactivation.tanh().square()) @ paths.flatten(1)
        return blocks.abs_().view(-1, state, state).sum(1)
