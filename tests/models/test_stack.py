"""Behaviour that MLP, GCN and ChebNet inherit from `Stack`."""

import pytest
import torch
from hypothesis import given
from torch.testing import assert_close

from gnnlab import Graph
from gnnlab.models import GCN, MLP, ChebNet
from tests.helpers import DEVICE, EDGE_CASE_GRAPHS, graphs
from tests.models.comparisons import TOLERANCES


@pytest.mark.parametrize("model_class", [GCN, ChebNet])
@given(graph=graphs())
def test_renumbering_the_nodes_permutes_the_output(graph, model_class):
    order = torch.randperm(graph.num_nodes, device=DEVICE)
    model = model_class(3, 2).to(DEVICE).eval()
    renumbered = Graph(order.argsort()[graph.edge_index], graph.x[order], edge_weight=graph.edge_weight)
    assert_close(model(renumbered), model(graph)[order], **TOLERANCES)


def test_the_output_has_the_dtype_of_the_model(karate):
    for graph in (karate, EDGE_CASE_GRAPHS["directed"]):
        assert GCN(graph.num_features, 2).to(DEVICE).double()(graph).dtype == torch.float64
        assert MLP(graph.num_features, 2).to(DEVICE)(graph.replace(x=graph.x.double())).dtype == torch.float32


def test_errors_name_their_cause(karate):
    with pytest.raises(ValueError, match="takes 5 features, but the graph has 34"):
        MLP(5, 2)(karate)
    with pytest.raises(ValueError, match="one of chebyshev_3"):
        GCN(5, 2, rule="attention")
    with pytest.raises(ValueError, match="num_classes must be an integer >= 1"):
        GCN(5, 0)
