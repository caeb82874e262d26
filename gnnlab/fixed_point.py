"""Fixed-point iteration, and implicit differentiation through the fixed point (notebook 06)."""

import math
import warnings
from collections.abc import Callable
from enum import StrEnum, auto
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from gnnlab.arguments import validate_integer


class NotConverged(RuntimeWarning):
    """A fixed-point iteration diverged or reached `max_iterations`."""


class Iteration(NamedTuple):
    """The result of `iterate`. `value` is a fixed point only if `converged` is True."""

    value: Tensor
    steps: int
    converged: bool


def iterate(F: Callable[[Tensor], Tensor], x: Tensor, tolerance: float, max_iterations: int) -> Iteration:
    """Repeat x ← F(x) until no entry changes by more than `tolerance`, or by more than the rounding error.

    After `max_iterations`, or if F(x) is not finite, the result is the last finite x with `converged=False`.
    """
    max_iterations = validate_integer("max_iterations", max_iterations)
    relative_rounding_error = 4 * torch.finfo(x.dtype).eps
    for step in range(1, max_iterations + 1):
        next_x = F(x)
        residual = float((next_x - x).detach().abs_().max())
        if not math.isfinite(residual):
            return Iteration(x, step, converged=False)
        x = next_x
        if residual <= tolerance or residual <= relative_rounding_error * float(x.detach().abs().max()):
            return Iteration(x, step, converged=True)
    return Iteration(x, max_iterations, converged=False)


class _Direction(StrEnum):
    FORWARD = auto()
    BACKWARD = auto()


class Solver:
    """Solves `x = F(x, *parameters)`, differentiably in `parameters`. Warns with `NotConverged` on failure.

    Attributes:
        tolerance: absolute in the forward pass. In the backward pass it is relative to the largest entry of the
            incoming gradient, whose magnitude depends on the scale of the loss.
        max_iterations: the limit for each pass.
        forward, backward: the result of the latest iteration in each direction.
    """

    def __init__(self, tolerance: float = 1e-3, max_iterations: int = 500) -> None:
        if not tolerance >= 0:
            raise ValueError(f"tolerance must be >= 0, got {tolerance}.")
        self.tolerance = tolerance
        self.max_iterations = validate_integer("max_iterations", max_iterations, minimum=1)
        self.forward: Iteration | None = None
        self.backward: Iteration | None = None
        self._warm_start_offsets: dict[_Direction, Tensor] = {}

    def __call__(self, F: Callable[..., Tensor], start: Tensor, *parameters: Tensor, warm: bool = False) -> Tensor:
        """Return the fixed point, iterating from `start`.

        With `warm`, both passes are warm-started from the previous call with `warm`. This changes only the number
        of iterations, because a contraction has one fixed point.
        """
        return _AlmeidaPineda.apply(self, F, start, warm, *parameters)

    def _solve(
        self, direction: _Direction, F: Callable[[Tensor], Tensor], start: Tensor, tolerance: float, warm: bool
    ) -> Iteration:
        """Run `iterate`. A warm start adds the previous solution's offset from its own `start`."""
        initial_value = start
        if warm:
            offset = self._warm_start_offsets.pop(direction, None)
            if offset is not None and _is_compatible(offset, start):
                initial_value = start + offset
        result = iterate(F, initial_value, tolerance, self.max_iterations)
        if not result.converged:
            warnings.warn(
                f"The {direction} iteration did not converge within {self.max_iterations} iterations, so its result "
                "is not a fixed point, and no gradient passes through it. The transition may not be a contraction. "
                "Lower mu, or raise beta or max_iterations.",
                NotConverged,
                stacklevel=2,
            )
        elif warm:
            self._warm_start_offsets[direction] = result.value - start
        return result


def _is_compatible(first: Tensor, second: Tensor) -> bool:
    return first.shape == second.shape and first.dtype == second.dtype and first.device == second.device


class _AlmeidaPineda(torch.autograd.Function):
    """Implicit differentiation by Scarselli et al.'s Eqs. 7 and 8, which stores only the last iterate."""

    @staticmethod
    def forward(ctx: Any, solver: Solver, F: Callable, start: Tensor, warm: bool, *parameters: Tensor) -> Tensor:
        result = solver._solve(_Direction.FORWARD, lambda x: F(x, *parameters), start, solver.tolerance, warm)
        solver.forward = result
        ctx.solver = solver
        ctx.F = F
        ctx.warm = warm
        ctx.converged = result.converged
        ctx.save_for_backward(result.value, *parameters)
        return result.value.clone()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, b: Tensor) -> tuple[Tensor | None, ...]:
        x, *parameters = (tensor.detach().requires_grad_() for tensor in ctx.saved_tensors)
        with torch.enable_grad():
            Fx = ctx.F(x, *parameters)  # every vector–Jacobian product below reuses this one autograd graph

        def update_adjoint(z: Tensor) -> Tensor:
            (zA,) = torch.autograd.grad(Fx, x, z, retain_graph=True)  # A = ∂F/∂x
            return zA + b  # Eq. 7

        z = torch.zeros_like(b)
        gradient_scale = float(b.abs().max())
        if ctx.converged and gradient_scale != 0:
            solver = ctx.solver
            result = solver._solve(_Direction.BACKWARD, update_adjoint, b, gradient_scale * solver.tolerance, ctx.warm)
            solver.backward = result
            if result.converged:
                z = result.value
        parameter_gradients = torch.autograd.grad(Fx, parameters, z)  # z ∂F/∂w, Eq. 8
        return None, None, None, None, *parameter_gradients
