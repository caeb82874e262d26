"""Xu, Hu, Leskovec and Jegelka 2019, "How powerful are graph neural networks?".

The equations, and the code that computes them::

    (4.1) h_v^k = MLP^k((1 + ε^k) h_v^(k−1) + Σ_{u ∈ N(v)} h_u^(k−1))            `GINLayer`
    (4.2) h_G = ‖_k READOUT({h_v^k : v ∈ G})                                     `GIN.read_out`, for k = 1 … K
"""

import torch
from torch import Tensor, nn

from gnnlab.batching import Pool
from gnnlab.graph import Graph
from gnnlab.models.base import Model, accepts_focus
from gnnlab.models.layers import Affine, check_sizes
from gnnlab.sparse import Matrix, SparseMatrix, dropout


class GINLayer(nn.Module):
    """Eq. 4.1, called as `layer(H, operators.adjacency(graph))`.

    The MLP has layer normalisation where the paper has batch normalisation, so that a node's embedding does not
    depend on the rest of its batch.
    """

    def __init__(self, fan_in: int, fan_out: int) -> None:
        super().__init__()
        self.epsilon = nn.Parameter(torch.zeros(()))
        self.first = nn.Linear(fan_in, fan_out)
        self.norm = nn.LayerNorm(fan_out)
        self.second = nn.Linear(fan_out, fan_out)

    def forward(self, H: Matrix, A: Matrix) -> Tensor:
        Z = H @ self.first.weight.T  # the MLP's first product commutes with the sum, and H may be sparse
        Z = (1 + self.epsilon) * Z[: len(A)] + A @ Z  # Eq. 4.1
        return self.second(self.norm(Z + self.first.bias).relu()).relu()


class GIN(Model):
    """Sum aggregation and an MLP in each layer, which makes it as discriminating as the Weisfeiler–Lehman test.

    Args:
        hidden, layers: the width and the number of the layers. Each layer reaches one hop.
        dropout: on the concatenated embeddings, before the output layer.
        pool, scale_features: see `Model`.
    """

    def __init__(
        self,
        num_features: int,
        num_classes: int,
        *,
        hidden: int = 32,
        layers: int = 2,
        dropout: float = 0.2,
        learning_rate: float = 0.01,
        weight_decay: float = 5e-4,
        pool: str | Pool = "sum",
        scale_features: bool = True,
    ) -> None:
        super().__init__(num_features, num_classes, pool=pool, scale_features=scale_features)
        check_sizes(hidden=hidden, layers=layers)
        fan_ins = [num_features, *[hidden] * (layers - 1)]
        self.layers = nn.ModuleList(GINLayer(fan_in, hidden) for fan_in in fan_ins)
        self.output = Affine(layers * hidden, num_classes)
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay

    def apply_layer(self, index: int, H: Matrix, *matrices: SparseMatrix) -> Tensor:
        return self.layers[index](H, *matrices)

    @accepts_focus
    def read_out(self, graph: Graph, states: list[Tensor]) -> Tensor:
        row_count = len(states[-1])  # on a focused graph, earlier layers have more rows
        H = torch.cat([state[:row_count] for state in states], dim=1)
        H = dropout(H, self.dropout, self.training)
        H = self.apply_pool(graph, H)  # Eq. 4.2
        return self.output(H.to(self.output.weight.device)).to(graph.device)

    def embed_nodes(self, graph: Graph) -> Tensor:
        return self.states(graph.whole)[-1]
