"""Kipf and Welling 2017, "Semi-supervised classification with graph convolutional networks" (notebook 03).

The equations, and the code that computes them::

         Â = D̃^-½ (A + I) D̃^-½                       `operators.gcn_matrix`
    (2)  H^(l+1) = σ(Â H^(l) W^(l))                  `GCNLayer`, with σ in `Stack.apply_layer`
    (9)  Z = softmax(Â ReLU(Â X W⁰) W¹)              `GCN`, with the softmax in the loss
    (14) H^(l+1) = σ(Â H^(l) W^(l)) + H^(l)          `residual=True`
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from torch import Tensor, nn

from gnnlab.graph.graph import Operator
from gnnlab.models.chebnet import ChebLayer
from gnnlab.models.layers import check_choice, create_weight
from gnnlab.models.mlp import LinearLayer
from gnnlab.models.stack import Stack
from gnnlab.operators import EnhancedMean, adjacency, gcn_matrix, normalized_adjacency, single_parameter_matrix
from gnnlab.sparse import Matrix, propagate
from gnnlab.spectral import scaled_laplacian


class GCNLayer(nn.Module):
    """Eq. 2 without its activation, called as `layer(H, operators.gcn_matrix(graph))`."""

    def __init__(self, fan_in: int, fan_out: int) -> None:
        super().__init__()
        self.hops = 1
        self.weight = create_weight(fan_in, fan_out)

    def forward(self, H: Matrix, A_hat: Matrix) -> Tensor:
        return propagate(A_hat, H, self.weight)  # Â H W


# Table 3: each propagation rule is a kind of layer and the operator that it is given.
RULES: dict[str, tuple[Callable[[int, int], nn.Module], Operator]] = {
    "chebyshev_3": (partial(ChebLayer, order=3), scaled_laplacian),  # Eq. 5: Σ T_k(L̃) X Θ_k
    "chebyshev_2": (partial(ChebLayer, order=2), scaled_laplacian),
    "first_order": (partial(ChebLayer, order=1), normalized_adjacency),  # Eq. 6: X Θ₀ + S X Θ₁
    "single_parameter": (GCNLayer, single_parameter_matrix),  # Eq. 7: (I + S) X Θ
    "renormalized": (GCNLayer, gcn_matrix),  # Eq. 8: Â X Θ
    "first_order_only": (GCNLayer, normalized_adjacency),  # S X Θ
    "mlp": (LinearLayer, adjacency),  # X Θ
}


class GCN(Stack):
    """The graph convolutional network of Eq. 9. `Stack` lists the other options.

    Args:
        rule: one of `RULES`.
        diagonal: propagate with Cluster-GCN's mean and this diagonal enhancement λ instead (notebook 10).
    """

    def __init__(
        self,
        num_features: int,
        num_classes: int,
        *,
        rule: str = "renormalized",
        diagonal: float | None = None,
        **options: Any,
    ) -> None:
        check_choice("rule", rule, RULES)
        create_layer, operator = RULES[rule]
        if diagonal is not None:
            if rule != "renormalized":
                raise ValueError(f"diagonal replaces the propagation rule, so it cannot be combined with {rule=}.")
            operator = EnhancedMean(diagonal)
        super().__init__(num_features, num_classes, create_layer, operator, **options)
