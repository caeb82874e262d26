import numpy as np
import pytest
import torch
from torch.testing import assert_close

from gnnlab.fixed_point import NotConverged, Solver, iterate
from tests.helpers import DEVICE


def make_scalar(value):
    return torch.tensor([value], dtype=torch.double, device=DEVICE, requires_grad=True)


def apply_affine(x, a, b):
    return a * x + b


def test_the_scalar_case_matches_the_closed_form():
    a = make_scalar(0.75)
    b = make_scalar(2.0)
    x = Solver(1e-13)(apply_affine, make_scalar(-40.0), a, b)
    x.backward()
    assert (x.item(), b.grad.item(), a.grad.item()) == pytest.approx((8, 4, 32))


@pytest.mark.parametrize("k", [1, 2, 5])
def test_k_adjoint_iterations_equal_k_unrolled_steps_at_the_fixed_point(k):
    A = torch.randn(4, 4, dtype=torch.double, device=DEVICE)
    A = 0.9 * A / A.abs().sum(0)
    b = torch.randn_like(A[0])
    output_gradient = torch.randn_like(b)
    x = torch.linalg.solve(torch.eye(4, device=DEVICE) - A, b)
    b.requires_grad_()
    for _ in range(k):
        x = A @ x + b
    z = iterate(lambda z: z @ A + output_gradient, torch.zeros_like(b), 0, k).value
    assert_close(z, torch.autograd.grad(x, b, output_gradient)[0])
    assert_close(z, sum(output_gradient @ A.matrix_power(power) for power in range(k)))


def test_the_gradient_matches_eq_9_at_any_loss_scale():
    A = torch.tensor([[0, 0.9, 0], [0, 0, 0.5], [-0.7, 0, 0.3]], dtype=torch.double, device=DEVICE)
    b = torch.ones_like(A[0]).requires_grad_()
    output_gradient = 1e-20 * A.new_tensor([1, 2, 3])
    Solver(1e-12)(lambda x, b: A @ x + b, torch.zeros_like(b), b).backward(output_gradient)
    assert_close(b.grad, output_gradient @ (torch.eye(3, device=DEVICE) - A).inverse(), atol=0, rtol=1e-9)


@pytest.mark.parametrize("slope", [1.0, -1.0, 1.5, 1e30])
def test_divergence_warns_and_gives_a_zero_gradient(slope):
    solver = Solver(max_iterations=2000)
    a = make_scalar(slope)
    with pytest.warns(NotConverged, match="forward iteration did not converge"):
        x = solver(apply_affine, make_scalar(0.0), a, make_scalar(1.0))
    x.backward()
    assert not solver.forward.converged
    assert x.isfinite().all()
    assert a.grad == 0


def test_an_unstable_fixed_point_is_reported_by_the_backward_pass():
    solver = Solver()
    b = make_scalar(1.0)
    x = solver(apply_affine, make_scalar(-1.0), make_scalar(2.0), b)
    with pytest.warns(NotConverged, match="backward"):
        x.backward()
    assert solver.forward.converged
    assert b.grad == 0


def test_a_warm_start_applies_only_on_request_and_to_the_same_shape():
    solver = Solver(1e-6)

    def count_steps(size, warm):
        solver(apply_affine, make_scalar(0.0).expand(size), make_scalar(0.9), make_scalar(1.0), warm=warm)
        return solver.forward.steps

    cold_start_steps = count_steps(1, warm=True)
    assert cold_start_steps > 100
    assert count_steps(1, warm=True) == 1
    assert count_steps(1, warm=False) == cold_start_steps
    assert count_steps(2, warm=True) == cold_start_steps


def test_large_states_converge_to_within_the_rounding_error():
    assert iterate(lambda x: 1e9 - 0.9 * x, torch.zeros(1, device=DEVICE), 1e-3, 500).converged


def test_max_iterations_accepts_a_numpy_integer():
    assert iterate(lambda x: x + 1, torch.zeros(1, device=DEVICE), 0, np.uint8(255)).value.item() == 255


def test_invalid_arguments_are_rejected():
    with pytest.raises(ValueError, match="tolerance must be >= 0, got -1"):
        Solver(tolerance=-1)
    with pytest.raises(ValueError, match="max_iterations must be an integer >= 1, got 0"):
        Solver(max_iterations=0)
