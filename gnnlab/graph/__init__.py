"""`Graph`, the course's one data type (notebook 01), and the views and batches of one."""

from gnnlab.graph.batch import Batch, NeighborBatch
from gnnlab.graph.columns import Column
from gnnlab.graph.data import Level
from gnnlab.graph.graph import FocusedGraph, Graph
from gnnlab.graph.validation import MASKS

__all__ = ["MASKS", "Batch", "Column", "FocusedGraph", "Graph", "Level", "NeighborBatch"]
