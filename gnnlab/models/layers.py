"""The weight matrices and argument checks that every model uses."""

import math
from collections.abc import Collection

import torch
from torch import Tensor, nn

from gnnlab.arguments import validate_integer
from gnnlab.sparse import Matrix


def create_weight(fan_in: int, fan_out: int, copies: int = 1) -> nn.Parameter:
    """A (fan_in, fan_out) weight matrix with Glorot's uniform initialisation, or several side by side."""
    bound = math.sqrt(6 / (fan_in + fan_out))
    return nn.Parameter(torch.empty(fan_in, copies * fan_out).uniform_(-bound, bound))


class Affine(nn.Module):
    """H W + b, where H may be sparse; or several such maps side by side."""

    def __init__(self, fan_in: int, fan_out: int, copies: int = 1) -> None:
        super().__init__()
        self.weight = create_weight(fan_in, fan_out, copies)
        self.bias = nn.Parameter(torch.zeros(copies * fan_out))

    def forward(self, H: Matrix) -> Tensor:
        return (H @ self.weight).add_(self.bias)


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, got {value!r}.")


def check_sizes(**sizes: int) -> None:
    for name, size in sizes.items():
        validate_integer(name, size, minimum=1)
