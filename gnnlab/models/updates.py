"""The update function U of a gated GNN: from a node's aggregated message a and its state h to a new state."""

import torch
from torch import Tensor, nn

from gnnlab.models.layers import create_weight


class GRU(nn.Module):
    """The GRU of Liao et al.'s code. Unlike `nn.GRUCell`, it resets h before the product, and b_z starts at 1.

    z = σ(a W_z + h U_z + b_z)
    r = σ(a W_r + h U_r + b_r)
    c = tanh(a W_c + (r ⊙ h) U_c + b_c)
    h′ = z ⊙ h + (1 − z) ⊙ c
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        self.W_gates = create_weight(size, size, copies=2)  # W_z and W_r
        self.U_gates = create_weight(size, size, copies=2)
        self.W_c = create_weight(size, size)
        self.U_c = create_weight(size, size)
        self.b_gates = nn.Parameter(torch.cat([torch.ones(size), torch.zeros(size)]))
        self.b_c = nn.Parameter(torch.zeros(size))

    def forward(self, a: Tensor, h: Tensor) -> Tensor:
        z, r = torch.addmm(self.b_gates, a, self.W_gates).addmm_(h, self.U_gates).sigmoid_().chunk(2, dim=1)
        c = torch.addmm(self.b_c, a, self.W_c).addmm_(r * h, self.U_c).tanh_()
        return torch.lerp(c, h, z)


class LSTM(nn.LSTMCell):
    """Its state is twice as wide: h, which is sent, and then the cell state, which stays with the node."""

    def __init__(self, size: int) -> None:
        super().__init__(size, size)
        nn.init.ones_(self.bias_hh[size : 2 * size])  # the forget gate starts near 1, as the GRU's z does

    def forward(self, a: Tensor, state: Tensor) -> Tensor:  # type: ignore[override]
        h, cell_state = state.chunk(2, dim=1)
        return torch.cat(super().forward(a, (h, cell_state)), dim=1)


class Dense(nn.Module):
    """tanh(a W + h U + b), with no gates."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.W = create_weight(size, size)
        self.U = create_weight(size, size)
        self.b = nn.Parameter(torch.zeros(size))

    def forward(self, a: Tensor, h: Tensor) -> Tensor:
        return (a @ self.W + h @ self.U + self.b).tanh()


UPDATES = {"gru": GRU, "lstm": LSTM, "dense": Dense}
