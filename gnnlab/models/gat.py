"""Veličković et al. 2018, "Graph attention networks" (notebook 04).

The equations, and the code that computes them::

    (3) α_ij = softmax_j LeakyReLU(aᵀ [W h_i ‖ W h_j]), over j ∈ N(i) ∪ {i}      `GATLayer.compute_attention`
    (4) h_i′ = σ(Σ_j α_ij W h_j)                                                  `GATLayer.forward`, for each head
    (5) h_i′ = ‖_k σ(Σ_j α_ij^k W^k h_j)                                          `GAT`, in the first layer
    (6) h_i′ = (1/K) Σ_k Σ_j α_ij^k W^k h_j                                       `GAT`, in the second layer
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnlab.batching import Pool
from gnnlab.graph import Graph
from gnnlab.models.base import Model
from gnnlab.models.layers import check_sizes, create_weight
from gnnlab.operators import neighborhoods
from gnnlab.sparse import Matrix, SparseMatrix, dropout
from gnnlab.sparse.attention import NEGATIVE_SLOPE, compute_attention


class GATLayer(nn.Module):
    """Eq. 4 without σ for each head, side by side, called as `layer(H, operators.neighborhoods(graph))`."""

    def __init__(
        self, fan_in: int, fan_out: int, heads: int = 1, dropout: float = 0.0, message_dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.heads = heads
        self.dropout = dropout
        self.message_dropout = message_dropout
        self.weight = create_weight(fan_in, fan_out, copies=heads)
        # The last axis holds the two halves of a: the one for W h_i, and the one for W h_j.
        self.a = nn.Parameter(create_weight(fan_out, 1, copies=2 * heads).data.view(heads, fan_out, 2))
        self.bias = nn.Parameter(torch.zeros(heads * fan_out))

    def compute_attention(self, Z: Tensor, A: Matrix) -> Matrix:
        """α, given Z = H W as (N, heads, fan_out). Row i · heads + k is node i in head k."""
        # The two terms of aᵀ [z_i ‖ z_j] in each head. It is einsum("nkf,kfe->nke", Z, a), as one faster product.
        scores = (Z.flatten(1) @ torch.block_diag(*self.a)).view(len(Z), self.heads, 2)
        receiver_scores = scores[: len(A), :, 0]
        sender_scores = scores[:, :, 1]
        if isinstance(A, SparseMatrix):
            return compute_attention(A, receiver_scores, sender_scores)  # the lines below, fused, on the edges alone
        e = F.leaky_relu(receiver_scores[:, None] + sender_scores, NEGATIVE_SLOPE)  # e_ij: (N, N, heads)
        e = e.masked_fill(A[:, :, None] == 0, -torch.inf)  # only j ∈ N(i) ∪ {i}
        alpha = e.softmax(dim=1)  # Eq. 3
        return torch.diag_embed(alpha).transpose(1, 2).reshape(len(A) * self.heads, -1)

    def forward(self, H: Matrix, A: Matrix) -> Tensor:
        H = dropout(H, self.dropout, self.training)
        Z = (H @ self.weight).unflatten(1, (self.heads, -1))  # W h_j for each head
        alpha = self.compute_attention(Z, A)  # Eq. 3
        alpha = dropout(alpha, self.dropout, self.training)
        messages = dropout(Z, self.message_dropout, self.training).flatten(0, 1)
        return (alpha @ messages).view(len(A), len(self.bias)) + self.bias  # Eq. 4


class GAT(Model):
    """Two attention layers: the heads of the first are concatenated, and those of the second averaged.

    `dropout` acts on the inputs and on α, as in the paper. The authors' code adds `message_dropout=0.6`, which
    can slow training badly. Edge weights and edge features are not used. The paper's Pubmed model has
    `output_heads=8, learning_rate=0.01, weight_decay=1e-3`. `Model` describes `pool` and `scale_features`.
    """

    epochs = 1000

    def __init__(
        self,
        num_features: int,
        num_classes: int,
        *,
        hidden: int = 8,
        heads: int = 8,
        output_heads: int = 1,
        dropout: float = 0.6,
        message_dropout: float = 0.0,
        learning_rate: float = 0.005,
        weight_decay: float = 5e-4,
        pool: str | Pool = "mean",
        scale_features: bool = True,
    ) -> None:
        super().__init__(num_features, num_classes, pool=pool, scale_features=scale_features)
        check_sizes(hidden=hidden, heads=heads, output_heads=output_heads)
        self.first = GATLayer(num_features, hidden, heads, dropout, message_dropout)
        self.second = GATLayer(hidden * heads, num_classes, output_heads, dropout, message_dropout)
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay

    def apply_layer(self, index: int, H: Matrix, *matrices: SparseMatrix) -> Tensor:
        if index == 0:
            return F.elu(self.first(H, *matrices))  # Eq. 5
        logits = self.second(H, *matrices)
        if self.second.heads == 1:
            return logits
        return logits.unflatten(1, (self.second.heads, -1)).mean(1)  # Eq. 6

    def get_operator(self, graph: Graph) -> SparseMatrix:
        return neighborhoods(graph)

    def count_layers(self) -> int:
        return 2
