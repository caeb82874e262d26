"""Two baselines for the fixed-point GNN that ignore the edges (notebook 06)."""

import torch
from torch import Tensor, nn

from gnnlab.batching import first_node_pool
from gnnlab.graph import Graph
from gnnlab.models import FixedPointGNN, Model
from gnnlab.models.layers import Affine
from gnnlab.tasks import count_training_labels


class LabelOnly(Model):
    """Scarselli et al.'s baseline: one hidden layer on a node's own features, trained as their GNN is.

    On a set of graphs it reads the paper's supervised node, the first of each graph.
    """

    epochs = FixedPointGNN.epochs
    learning_rate = FixedPointGNN.learning_rate
    full_batch = True

    def __init__(self, num_features: int, num_classes: int, hidden: int = 20, *, scale_features: bool = True) -> None:
        super().__init__(num_features, pool=first_node_pool, scale_features=scale_features)
        self.network = nn.Sequential(Affine(num_features, hidden), nn.Tanh(), Affine(hidden, num_classes))

    def forward(self, graph: Graph) -> Tensor:
        return self.apply_pool(graph, self.network(self.get_features(graph)))

    def optimizer(self) -> torch.optim.Optimizer:
        return torch.optim.Rprop(self.parameters(), lr=self.learning_rate, foreach=True)


class Majority(nn.Module):
    """Always predicts the class that is most common in training."""

    epochs = 0

    def __init__(self, num_features: int, num_classes: int) -> None:
        super().__init__()
        self.counts = nn.Parameter(torch.zeros(num_classes))

    def prepare_for(self, graph: Graph) -> None:
        self.counts.data[:] = count_training_labels(graph)

    def forward(self, graph: Graph) -> Tensor:
        return self.counts.expand(len(graph.y), -1)
