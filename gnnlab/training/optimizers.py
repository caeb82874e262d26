"""The optimiser of one call of `fit`."""

import math

import torch
from torch import nn

from gnnlab.models import Model


def create_optimizer(model: Model, learning_rate: float | None, weight_decay: float | None) -> torch.optim.Optimizer:
    """The model's own optimiser, with these settings in place of its own."""
    optimizer = model.optimizer()
    for group in optimizer.param_groups:
        if learning_rate is not None:
            group["lr"] = learning_rate
        if weight_decay is not None and not group.get("exempt"):
            group["weight_decay"] = weight_decay
    if weight_decay and "weight_decay" not in optimizer.defaults:  # Rprop has no such setting
        optimizer.register_step_pre_hook(_add_decay_gradient)
    return optimizer


@torch.no_grad()
def _add_decay_gradient(optimizer: torch.optim.Optimizer, *_: object) -> None:
    for group in optimizer.param_groups:
        for parameter in group["params"]:
            if parameter.grad is not None:
                parameter.grad.add_(parameter, alpha=group.get("weight_decay", 0))


def check_optimizer_arguments(
    model: Model, optimizer: torch.optim.Optimizer | None, learning_rate: float | None, weight_decay: float | None
) -> None:
    if learning_rate is not None and not 0 < learning_rate < math.inf:
        raise ValueError(f"learning_rate must be positive, got {learning_rate}.")
    if weight_decay is not None and not 0 <= weight_decay < math.inf:
        raise ValueError(f"weight_decay must be 0 or more, got {weight_decay}.")
    if optimizer is None:
        return
    if learning_rate is not None or weight_decay is not None:
        raise ValueError("learning_rate and weight_decay cannot be combined with optimizer. Set them in the optimizer.")
    if _collect_parameters(optimizer).isdisjoint(model.parameters()):
        raise ValueError("optimizer holds none of the model's parameters. Create it from this model's parameters().")


def add_late_parameters(optimizer: torch.optim.Optimizer, model: Model) -> None:
    """Add to the caller's optimiser the parameters that `prepare_for` or `load_state_dict` created after it."""
    optimized = _collect_parameters(optimizer)
    for submodel in model.modules():
        if isinstance(submodel, Model):
            for name, parameter in submodel.named_parameters():
                if name in submodel.late_parameter_names and parameter not in optimized:
                    optimizer.param_groups[-1]["params"].append(parameter)


def _collect_parameters(optimizer: torch.optim.Optimizer) -> set[nn.Parameter]:
    return {parameter for group in optimizer.param_groups for parameter in group["params"]}
