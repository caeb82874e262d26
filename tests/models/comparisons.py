"""Comparison of a layered model with the equivalent PyG model."""

import torch
from torch.testing import assert_close

TOLERANCES = {"atol": 1e-4, "rtol": 1e-4}


def assert_same_output_and_gradient(model, graph, expected, pyg_weights):
    """`pyg_weights[i]` lists the PyG weight matrices that are concatenated in `model.layers[i].weight`."""
    actual = model(graph)
    output_gradient = torch.randn_like(actual)
    assert_close(actual, expected, **TOLERANCES)
    ((actual + expected) * output_gradient).sum().backward()
    for layer, weights in zip(model.layers, pyg_weights, strict=True):
        expected_gradient = torch.cat([weight.grad.T for weight in weights], dim=1)
        assert_close(layer.weight.grad, expected_gradient, **TOLERANCES)
