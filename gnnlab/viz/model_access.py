"""What the architecture diagram and the inspector both need from a model."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from gnnlab import operators
from gnnlab.batching import POOLS
from gnnlab.graph.graph import Operator
from gnnlab.models import Model
from gnnlab.spectral import scaled_laplacian

# The symbol of each propagation matrix, and its definition, in the markup of `typesetting`.
OPERATOR_FORMULAS = {
    operators.gcn_matrix: ("Â", "D̃^{−1/2} (A + I) D̃^{−1/2}"),
    operators.normalized_adjacency: ("S", "D^{−1/2} A D^{−1/2}"),
    operators.single_parameter_matrix: ("M", "I + D^{−1/2} A D^{−1/2}"),
    operators.mean_matrix: ("M", "D^{−1} A"),
    scaled_laplacian: ("L̃", "2 L / λ_{max} − I"),
}


@contextmanager
def evaluation_mode(model: nn.Module) -> Iterator[None]:
    """Run `model` without dropout and gradients, and then restore each submodule's mode and torch's random state."""
    modes = {module: module.training for module in model.modules()}
    cuda_devices = {parameter.device for parameter in model.parameters() if parameter.is_cuda}
    try:
        with torch.no_grad(), torch.random.fork_rng(cuda_devices):
            model.eval()
            yield
    finally:
        for module, is_training in modes.items():
            module.training = is_training


def describe_operator(operator: Operator) -> tuple[str, str]:
    """Return the symbol of a propagation matrix and its definition."""
    if isinstance(operator, operators.EnhancedMean):
        mean = "(D + I)^{−1} (A + I)"
        return "M", f"{mean}, diagonal × {1 + operator.weight:g}" if operator.weight else mean
    return OPERATOR_FORMULAS.get(operator, ("M", "the model’s operator"))


def get_pool_name(model: Model) -> str:
    """Return "sum", "mean" or "max", or "pool" for any other readout."""
    return next((name for name, pool in POOLS.items() if pool is model.pool), "pool")
