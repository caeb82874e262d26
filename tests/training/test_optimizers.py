"""The optimiser's settings, and the checks on what training leaves behind."""

import copy
import math

import pytest
import torch
from torch.testing import assert_close

import gnnlab
from gnnlab import fit
from gnnlab.models import EGNN, GAT, GCN, GPNN, SGC, FixedPointGNN


@pytest.mark.parametrize("model_class", [GCN, GAT, EGNN, GPNN, SGC])
def test_fits_settings_equal_the_constructors(karate, model_class):
    settings = {"learning_rate": 0.03, "weight_decay": 0.1}
    logits = []
    for model_options, fit_options in (({"weight_decay": 0}, settings), (settings, {})):
        torch.manual_seed(0)
        logits.append(fit(model_class(34, 2, **model_options), karate, epochs=5, device="cpu", **fit_options).logits)
    assert_close(*logits)


def test_rprop_takes_both_settings_too(karate):
    model = FixedPointGNN(34, 2)
    before = copy.deepcopy(model).g_state
    fit(model, karate, epochs=1, learning_rate=0.004, weight_decay=1e9)
    assert_close(model.g_state, before - 0.004 * before.sign())


def test_another_models_optimizer_and_conflicting_settings_are_refused(karate):
    model = GCN(34, 2)
    with pytest.raises(ValueError, match="none of the model's parameters"):
        fit(model, karate, optimizer=GCN(34, 2).optimizer())
    with pytest.raises(ValueError, match="cannot be combined"):
        fit(model, karate, optimizer=model.optimizer(), learning_rate=0.1)
    with pytest.raises(ValueError, match="learning_rate must be positive, got -1"):
        fit(model, karate, learning_rate=-1)


@pytest.mark.parametrize("patience", [None, 5])
def test_a_nan_gradient_in_the_last_epoch_gives_no_score(cora, patience):
    model = GCN(1433, 7)
    model.layers[1].weight.register_hook(lambda grad: grad * math.nan)
    with pytest.raises(FloatingPointError, match="hold NaN"):
        fit(model, cora, epochs=1, patience=patience, device="cpu")


def test_a_regression_refitted_in_new_units_takes_the_new_scale():
    graph = gnnlab.load("freesolv")
    model = EGNN(25, 1)
    error = fit(model, graph, epochs=5).test_score
    refitted = fit(model, graph.replace(y=1000 * graph.y + 5e4), epochs=1, learning_rate=1e-9)
    assert refitted.test_score == pytest.approx(1000 * error, rel=0.01)
