import pytest
import torch

from gnnlab import Graph
from gnnlab.data import from_smiles, generators
from gnnlab.memory import step_megabytes
from gnnlab.models import EGNN, MLP
from gnnlab.sampling import cluster_batches
from tests.models.test_base import MODEL_CLASSES


def test_step_memory_is_the_features_plus_a_few_copies_of_the_hidden_layer():
    graph = Graph([[], []], torch.randn(10_000, 25), torch.arange(10_000) % 2, train_mask=torch.ones(10_000))
    narrow_megabytes = step_megabytes(MLP(25, 2, hidden=100, dropout=0), graph)
    wide_megabytes = step_megabytes(MLP(25, 2, hidden=200, dropout=0), graph)
    copy_count = (wide_megabytes - narrow_megabytes) / 4  # 100 floats for each node take 4 MB
    assert 2 <= copy_count <= 4
    assert copy_count == pytest.approx(round(copy_count), abs=0.1)
    assert 1 <= narrow_megabytes - 4 * copy_count <= 3  # the features take 1 MB


class PlainLinear(torch.nn.Linear):
    def forward(self, graph):
        return super().forward(graph.x)


@pytest.mark.parametrize("model_class", [*MODEL_CLASSES, PlainLinear])
def test_any_model_is_measured_on_a_graph_and_on_a_batch_and_left_unchanged(model_class):
    graph = generators.large(300, num_features=8)
    batch = next(iter(cluster_batches(graph, torch.arange(300) % 5)))
    model = model_class(8, 10).eval()
    assert step_megabytes(model, graph) > step_megabytes(model, batch) > batch.x.nbytes / 1e6
    assert not model.training


def test_a_regression_on_molecules_is_measured():
    molecules = from_smiles(["CCO", "c1ccccc1"], [1.5, 2.5], train_mask=[1, 1])
    assert step_megabytes(EGNN(25, 1), molecules) > 0
