import pytest
import torch
from torch.testing import assert_close

from gnnlab.data import generators
from gnnlab.models import GCN, MLP, SGC, ChebNet, GraphSAGE
from gnnlab.sparse import pieces
from tests.helpers import DEVICE


@pytest.mark.parametrize("model_class", [GraphSAGE, GCN, ChebNet, MLP, SGC])
@pytest.mark.parametrize("is_sparse", [True, False])
def test_piecewise_inference_is_exact_and_bounds_the_input_rows_of_a_layer(monkeypatch, model_class, is_sparse):
    graph = generators.large(300, degree=4, num_features=40).to(DEVICE)
    if is_sparse:
        graph = graph.replace(x=torch.where(graph.x > 1.2, graph.x, 0))
    model = model_class(40, 10).to(DEVICE).eval()
    expected = model(graph)
    row_counts = []
    monkeypatch.setattr(pieces, "MAX_PIECE_VALUES", 500)
    for layer in getattr(model, "layers", []):
        layer.register_forward_hook(lambda _, inputs, output: row_counts.append(len(inputs[0])))
    assert_close(model.infer(graph), expected)
    assert_close(model.infer(graph.focus(graph.test_mask)), expected[graph.test_mask])
    assert max(row_counts, default=0) < 250
