"""Mutation tests: a mutant of a printed solution passes `check` only if it is equivalent to the solution."""

import ast
import copy
import difflib

import pytest
import torch

from gnnlab.exercises import EXERCISES, check
from gnnlab.exercises.outcomes import CaseSuite
from tests.exercises.answers import SOLUTIONS, define_function
from tests.exercises.mutation import generate_mutants
from tests.exercises.random_inputs import ARGUMENT_GENERATORS

RANDOM_INPUT_COUNT = 60


def draw_inputs(name):
    return [ARGUMENT_GENERATORS[name]() for _ in range(RANDOM_INPUT_COUNT)]


def compute_results(function, inputs):
    return [torch.as_tensor(function(*copy.deepcopy(arguments))) for arguments in inputs]


def has_results(name, function, inputs, expected_results):
    """Whether `function` returns `expected_results`, to rounding error, with booleans where they have booleans."""
    absolute_tolerance = 0 if name == "rprop_steps" else 2e-5  # its steps go down to 1e-6
    try:
        results = compute_results(function, inputs)
    except Exception:
        return False
    for actual, expected in zip(results, expected_results, strict=True):
        if actual.shape != expected.shape or (actual.dtype == torch.bool) != (expected.dtype == torch.bool):
            return False
        if not torch.allclose(actual.double(), expected.double(), rtol=1e-4, atol=absolute_tolerance):
            return False
    return True


def get_changed_lines(source, mutant):
    lines = difflib.ndiff(ast.unparse(ast.parse(source)).splitlines(), mutant.splitlines())
    return [line for line in lines if line.startswith("+")]


@pytest.mark.filterwarnings("ignore")  # mutants call torch in deprecated ways
@pytest.mark.parametrize("name", EXERCISES)
def test_every_mutant_that_passes_is_equivalent_on_random_inputs(name):
    suite = CaseSuite(EXERCISES[name])
    inputs = draw_inputs(name)
    expected_results = compute_results(define_function(name, SOLUTIONS[name]), inputs)
    mutants = generate_mutants(SOLUTIONS[name])
    killed_count = 0
    wrongly_passed = []
    for mutant in mutants:
        function = define_function(name, mutant)
        # The first condition is the first step of `check`, without its slower diagnosis.
        if suite.find_failing_case(function) or not check(function).passed:
            killed_count += 1
        elif not has_results(name, function, inputs, expected_results):
            wrongly_passed.append(get_changed_lines(SOLUTIONS[name], mutant))
    assert wrongly_passed == []
    assert killed_count > len(mutants) / 2


@pytest.mark.parametrize("name", EXERCISES)
def test_the_reference_equals_the_printed_solution_on_random_inputs(name):
    inputs = draw_inputs(name)
    expected_results = compute_results(define_function(name, SOLUTIONS[name]), inputs)
    assert has_results(name, EXERCISES[name].reference, inputs, expected_results)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("linear_sweep", "x.shape[1]", "2"),
        ("renormalize_with", "weight *", "int(weight) *"),
        ("rprop_steps", "clamp(1e-6,", "clamp(None,"),
        ("aggregate_mean", ".clamp(min=1)", ""),
        ("hear", "sender, receiver in", "receiver, sender in"),
        ("batch_arcs", "&", "|"),
    ],
)
def test_a_known_fault_is_generated_and_is_not_equivalent(name, old, new):
    mutant = ast.unparse(ast.parse(SOLUTIONS[name].replace(old, new)))
    assert mutant in generate_mutants(SOLUTIONS[name])
    inputs = draw_inputs(name)
    expected_results = compute_results(define_function(name, SOLUTIONS[name]), inputs)
    assert not has_results(name, define_function(name, mutant), inputs, expected_results)
