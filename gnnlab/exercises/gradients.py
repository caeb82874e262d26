"""Compare the gradients of an answer with those of the reference."""

import torch
from torch import Tensor

from gnnlab.exercises.exercise import Answer, Case, Exercise
from gnnlab.exercises.outcomes import copy_arguments

DETACHING_CALLS = ".item(), .tolist(), .detach(), .numpy() and torch.tensor(...) drop the gradient."


def find_gradient_error(exercise: Exercise, answer: Answer, case: Case) -> str | None:
    """A hint if the gradient with respect to a differentiable argument is missing, not finite or wrong."""
    for name in exercise.differentiable:
        expected = _compute_gradient(exercise.reference, case, name)
        try:
            actual = _compute_gradient(answer, case, name)
        except Exception as error:
            return f"Computing the gradient with respect to {name} raised {type(error).__name__}: {error}"
        if not actual.isfinite().all():
            return f"The gradient with respect to {name} contains NaN or infinity. {exercise.nan_gradient_hint}"
        if torch.allclose(actual, expected, rtol=1e-2, atol=1e-3):
            continue
        if actual.any():
            return f"The gradient with respect to {name} is wrong. {DETACHING_CALLS}"
        return f"No gradient reaches {name}. {DETACHING_CALLS}"
    return None


def _compute_gradient(function: Answer, case: Case, name: str) -> Tensor:
    """The gradient of a weighted sum of the result with respect to the argument `name`, or zeros if detached."""
    arguments = copy_arguments(case)
    variable = arguments[name].requires_grad_()
    result = function(*arguments.values())
    if not (isinstance(result, Tensor) and result.requires_grad):
        return torch.zeros_like(variable)
    entries = result.to_dense().flatten()
    weights = torch.arange(len(entries)).cos()  # unequal, because the plain sum of a softmax is constant
    return torch.autograd.grad((weights * entries).sum(), variable, materialize_grads=True)[0]
