"""Wu et al. 2019, "Simplifying graph convolutional networks" (notebook 10).

The equations, and the code that computes them::

        X̄ = Â^K X, computed once                  `smooth_features`
    (8) Ŷ = softmax(Â^K X Θ)                      `SGC`, with a bias, and with the softmax in the loss
"""

import torch
from torch import Tensor, nn

from gnnlab.arguments import validate_integer
from gnnlab.batching import Pool
from gnnlab.graph import Graph
from gnnlab.graph.graph import FeatureTransform
from gnnlab.models.base import Model, accepts_focus
from gnnlab.operators import gcn_matrix
from gnnlab.sparse import Matrix, SparseMatrix, convert_scipy_matrix
from gnnlab.sparse.pieces import apply_in_pieces


def smooth_features(graph: Graph, hops: int, transform: FeatureTransform | None = None) -> Matrix:
    """Â^K X, computed once by K products. On a focused graph it has only the targets' rows."""

    def build() -> Matrix:
        X, blocks = graph.unroll(gcn_matrix, hops, transform)
        for A_hat in blocks:
            if isinstance(X, SparseMatrix):
                X = convert_scipy_matrix(A_hat.to_scipy() @ X.to_scipy(), graph.device)
            else:
                X = A_hat @ X
        return X

    return graph.cached((smooth_features, hops, transform), build)


class SGC(Model):
    """Logistic regression on features that were smoothed in advance.

    With `hops=0` it takes a graph whose features are already smoothed, and any set of its rows is a batch.
    The default weight decay is the authors' for Cora. `Model` describes `pool` and `scale_features`.
    """

    epochs = 100

    def __init__(
        self,
        num_features: int,
        num_classes: int,
        *,
        hops: int = 2,
        learning_rate: float = 0.2,
        weight_decay: float = 1.303e-5,
        pool: str | Pool = "mean",
        scale_features: bool = True,
    ) -> None:
        super().__init__(num_features, num_classes, pool=pool, scale_features=scale_features)
        self.hops = validate_integer("hops", hops)
        self.linear = nn.Linear(num_features, num_classes)
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay

    @accepts_focus
    def states(self, graph: Graph) -> list[Tensor]:
        if graph.targets is None and isinstance(graph.get_features(self.schema.nodes), SparseMatrix):
            X, blocks = graph.unroll(gcn_matrix, self.hops, self.schema.nodes)
            H = self._apply_theta(X)  # for all nodes Â^K X would be nearly dense, so this computes Â^K (X Θ)
            for A_hat in blocks:
                H = A_hat @ H
        else:
            H = self._apply_theta(smooth_features(graph, self.hops, self.schema.nodes))  # Eq. 8
        return [H + self.linear.bias.to(H.device)]

    def _apply_theta(self, X: Matrix) -> Tensor:
        theta = self.linear.weight.T
        X = X.to(theta.dtype)
        if torch.is_grad_enabled():
            return X @ theta
        return apply_in_pieces(lambda rows: rows @ theta, X, [], theta.device)

    def embed_nodes(self, graph: Graph) -> Tensor:
        """Â^K X, since SGC has no hidden layer."""
        return smooth_features(graph.whole, self.hops, self.schema.nodes).to_dense()
