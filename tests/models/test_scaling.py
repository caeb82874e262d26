"""Results depend neither on the units of the features nor on how they are stored."""

import io

import pytest
import torch
from torch.testing import assert_close

import gnnlab
from benchmarks.defaults import get_photo_path, load_amazon_photo
from gnnlab import Graph, SparseMatrix, splits
from gnnlab.data import generators
from gnnlab.models import GCN, MLP
from gnnlab.models.scaling import fit_feature_scaler
from tests.models.test_base import EDGE_MODELS, MODEL_CLASSES


def scale(X, class_count=2):
    return fit_feature_scaler(X, class_count).transform(X)


def train_logits(create_model, graph):
    torch.manual_seed(0)
    return gnnlab.fit(create_model(graph.num_features, graph.num_classes), graph, epochs=4, device="cpu").logits


def test_columns_worked_by_hand():
    X = torch.tensor(
        [[36.0, 0, 32, 5, 0], [37, 0, 212, 5, 0], [38, 6, 212, 5, 0], [37, 8, 212, 5, 0], [37, 0, 32, 5, 0]]
    )
    rms = 50**0.5
    expected = [[-1.0, 0, 0, 1, 0], [0, 0, 1, 1, 0], [1, 6 / rms, 1, 1, 0], [0, 8 / rms, 1, 1, 0], [0, 0, 0, 1, 0]]
    assert_close(scale(X), torch.tensor(expected))
    assert_close(scale(SparseMatrix.from_dense(X)).to_dense(), torch.tensor(expected))


@pytest.mark.parametrize("model_class", MODEL_CLASSES)
def test_each_column_may_have_its_own_unit_and_offset(model_class):
    graph = generators.large(200, degree=4, num_features=3, classes=3)
    converted = graph.replace(x=graph.x * torch.tensor([0.5, 1e4, 1e-6]) + torch.tensor([37.0, 0, 1e-5]))
    assert_close(train_logits(model_class, converted), train_logits(model_class, graph), atol=5e-3, rtol=5e-3)


@pytest.mark.parametrize("create_model", EDGE_MODELS)
def test_edge_features_may_have_any_unit(create_model):
    graph = generators.friends_and_rivals(size=20)
    converted = graph.replace(edge_attr=graph.edge_attr * torch.tensor([1e4, 1e-3]))
    assert_close(train_logits(create_model, converted), train_logits(create_model, graph), atol=1e-4, rtol=1e-3)


def test_words_give_the_papers_preprocessing_by_any_route_and_stay_sparse():
    frequencies = gnnlab.load("cora").features
    assert scale(frequencies, 7) is frequencies
    indicators = frequencies.with_values(torch.ones_like(frequencies.values))
    in_other_units = indicators.scale(columns=10 ** (6 * torch.rand(1433) - 3))
    for X in (indicators, indicators.to_dense(), in_other_units, frequencies.with_values(1e-4 * frequencies.values)):
        assert isinstance(scale(X, 7), SparseMatrix)
        assert_close(scale(X, 7).to_dense(), frequencies.to_dense())


def test_long_documents_get_a_length_that_grows_with_the_classes():
    X = (torch.rand(50, 900) < 0.3).float()
    assert_close(scale(X, 8).norm(dim=1), torch.ones(50))
    assert_close(scale(X, 16).norm(dim=1), torch.full((50,), 2.0))


def test_a_numeric_column_beside_words_is_centered_and_the_words_stay_sparse():
    words = (torch.rand(300, 400) < 0.02).float()
    Z = scale(SparseMatrix.from_dense(torch.cat([words, 37 + 0.5 * torch.randn(300, 1)], dim=1)))
    assert len(Z.values) <= words.sum() + 300
    assert (float(Z.to_dense()[:, -1].mean()), float(Z.to_dense()[:, -1].std())) == pytest.approx((0, 1), abs=0.15)


@pytest.mark.parametrize("model_class", [MLP, GCN])
def test_class_boundaries_need_not_pass_through_the_center(model_class):
    x = 137 + torch.rand(600, 1)
    graph = splits.class_split(Graph([], x, torch.bucketize(x[:, 0], torch.tensor([137.6, 137.8]))), 0.6, 0.2)
    assert gnnlab.fit(model_class(1, 3, input_dropout=0), graph).test_accuracy > 0.9


def test_the_scaling_travels_in_the_state_dict_and_is_measured_again_for_new_units():
    graph = generators.large(200, degree=4, num_features=3, classes=3)
    model = GCN(3, 3)
    logits = gnnlab.fit(model, graph.replace(x=graph.x + 37), epochs=5).logits
    file = io.BytesIO()
    torch.save(model.state_dict(), file)
    restored = GCN(3, 3).eval()
    restored.load_state_dict(torch.load(io.BytesIO(file.getvalue())))
    assert_close(restored(graph.replace(x=graph.x + 37)), logits, atol=1e-5, rtol=1e-4)
    refitted = gnnlab.fit(restored, graph.replace(x=1000 * graph.x), epochs=1, learning_rate=1e-9)
    assert_close(refitted.logits, logits, atol=1e-3, rtol=1e-3)


def test_scale_features_false_leaves_the_features_as_they_are():
    graph = generators.large(200, degree=4, num_features=3, classes=3)
    model = GCN(3, 3, scale_features=False)
    gnnlab.fit(model, graph, epochs=1)
    assert model.get_features(graph) is graph.features


def test_the_default_gcn_learns_nell(downloaded):
    graph = downloaded("nell", split="random")
    assert gnnlab.fit(GCN(graph.num_features, graph.num_classes), graph).test_accuracy > 0.55


def test_the_default_gcn_learns_amazon_photo():
    if not get_photo_path().exists():
        pytest.skip("needs amazon/amazon_photo.npz in GNNLAB_DATA")
    graph = splits.random_split(load_amazon_photo())
    assert gnnlab.fit(GCN(graph.num_features, graph.num_classes), graph).test_accuracy > 0.88


def test_a_regression_can_count_words():
    x = (torch.rand(600, 120) < 0.1).float()
    graph = splits.share_split(Graph([], x, x.sum(1, keepdim=True)), 0.6, 0.2)
    result = gnnlab.fit(gnnlab.models.SGC(120, 1), graph)
    assert result.test_score < 0.1 * result.baseline_score


def test_one_outlier_does_not_flatten_its_column():
    X = torch.randn(300, 1)
    X[5] = 9999
    assert float(scale(X)[6:].std()) == pytest.approx(1, abs=0.1)


def test_fine_tuning_on_a_sample_and_a_failed_fit_keep_the_scaling():
    graph = generators.large(600, degree=4, num_features=3, classes=3)
    model = GCN(3, 3)
    expected = gnnlab.fit(model, graph, epochs=20).logits
    gnnlab.fit(model, gnnlab.subgraphs.subgraph(graph, graph.y == 0), epochs=1, learning_rate=1e-9)
    assert_close(model(graph), expected, atol=1e-4, rtol=1e-4)
    other = graph.replace(x=graph.x + 500)
    with pytest.raises(ValueError, match="fan-outs"):
        gnnlab.fit(model, other, batches=gnnlab.sampling.neighbor_batches(other, [3], 9))
    assert_close(model(graph), expected, atol=1e-4, rtol=1e-4)


def test_a_model_inside_a_module_is_prepared_too():
    class Wrapper(torch.nn.Module):
        def __init__(self, num_features, num_classes):
            super().__init__()
            self.inner = gnnlab.models.EGNN(num_features, num_classes)

        def forward(self, graph):
            return self.inner(graph)

    graph = generators.friends_and_rivals(size=20)
    assert_close(train_logits(Wrapper, graph.replace(x=graph.x + 37)), train_logits(Wrapper, graph), atol=5e-3, rtol=0)


def test_an_optimizer_from_before_loading_trains_the_biases_and_a_partial_load_keeps_scaling_on():
    graph = generators.large(200, degree=4, num_features=3, classes=3)
    trained = GCN(3, 3)
    gnnlab.fit(trained, graph, epochs=2)
    resumed = GCN(3, 3)
    optimizer = torch.optim.Adam(resumed.parameters())
    resumed.load_state_dict(trained.state_dict())
    gnnlab.fit(resumed, graph, epochs=1, optimizer=optimizer)
    assert not torch.equal(resumed.biases[0], trained.biases[0])
    assert len(optimizer.param_groups) == 1

    partly_loaded = GCN(3, 3)
    partly_loaded.load_state_dict({"layers.0.weight": trained.layers[0].weight}, strict=False)
    gnnlab.fit(partly_loaded, graph.replace(x=graph.x + 37), epochs=1)
    assert partly_loaded.get_features(graph.replace(x=graph.x + 37)).mean().abs() < 0.2
