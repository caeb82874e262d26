"""The course's models. `model(graph)` gives one row of logits for each node, or for each graph of a set."""

from gnnlab.models.base import Model, accepts_focus
from gnnlab.models.chebnet import ChebLayer, ChebNet
from gnnlab.models.egnn import EGNN, EGNNLayer
from gnnlab.models.fixed_point_gnn import FixedPointGNN
from gnnlab.models.gat import GAT, GATLayer
from gnnlab.models.gcn import GCN, GCNLayer
from gnnlab.models.gin import GIN, GINLayer
from gnnlab.models.gpnn import GPNN
from gnnlab.models.graphsage import GraphSAGE, SAGELayer
from gnnlab.models.link_predictor import LinkPredictor
from gnnlab.models.mlp import MLP
from gnnlab.models.sgc import SGC

__all__ = [
    "EGNN",
    "GAT",
    "GCN",
    "GIN",
    "GPNN",
    "MLP",
    "SGC",
    "ChebLayer",
    "ChebNet",
    "EGNNLayer",
    "FixedPointGNN",
    "GATLayer",
    "GCNLayer",
    "GINLayer",
    "GraphSAGE",
    "LinkPredictor",
    "Model",
    "SAGELayer",
    "accepts_focus",
]
