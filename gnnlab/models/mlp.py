"""The baseline that ignores the edges (notebook 01)."""

from typing import Any

from torch import Tensor, nn

from gnnlab.models.layers import create_weight
from gnnlab.models.stack import Stack
from gnnlab.operators import adjacency
from gnnlab.sparse import Matrix


class LinearLayer(nn.Module):
    """H W."""

    def __init__(self, fan_in: int, fan_out: int) -> None:
        super().__init__()
        self.hops = 0
        self.weight = create_weight(fan_in, fan_out)

    def forward(self, H: Matrix) -> Tensor:
        return H @ self.weight


class MLP(Stack):
    """A multilayer perceptron on each node's own features. `Stack` lists the options."""

    def __init__(self, num_features: int, num_classes: int, **options: Any) -> None:
        super().__init__(num_features, num_classes, LinearLayer, adjacency, **options)
