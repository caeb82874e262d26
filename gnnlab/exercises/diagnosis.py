"""Explain a failing case. A cause is named only if it accounts for the outcome of every case."""

import traceback

import numpy as np

from gnnlab.exercises.exercise import Answer, Case
from gnnlab.exercises.outcomes import CaseSuite, Outcome, run_case
from gnnlab.exercises.repairs import find_repair_hint


def explain_failure(suite: CaseSuite, answer: Answer, case: Case, outcome: Outcome) -> str:
    """The hint for an `answer` whose `outcome` on `case` is wrong."""
    if outcome.modified_argument:
        return f"It modified its argument {outcome.modified_argument}. Build a new tensor, or work on a clone."
    if outcome.error is not None:
        cause = _find_cause(suite, answer, case)
        return f"{cause or ''} {describe_error(outcome.error)}".lstrip()
    if outcome.result is None:
        return "It returned None. Is the `return` missing?"
    if outcome.array is None:
        return f"It returned a {type(outcome.result).__name__} that is not a tensor, a number or a list of numbers."
    return _find_cause(suite, answer, case) or _describe_difference(suite, outcome.array, case)


def describe_error(error: Exception) -> str:
    answer_frames = traceback.extract_tb(error.__traceback__)[1:2]
    location = "".join(f" in `{frame.line}`" for frame in answer_frames if frame.line)
    return f"It raised {type(error).__name__}{location}: {error}"


def _find_cause(suite: CaseSuite, answer: Answer, failing_case: Case) -> str | None:
    if hint := find_repair_hint(suite, answer, failing_case):
        return hint
    outcomes = {case: run_case(answer, case) for case in suite.cases}
    cases = (failing_case, *suite.cases)  # most mistakes are rejected by the first
    for mistake in suite.exercise.mistakes:
        if all(suite.are_equal(outcomes[case], run_case(mistake.compute, case)) for case in cases):
            return mistake.hint
    return None


def _describe_difference(suite: CaseSuite, actual: np.ndarray, case: Case) -> str:
    expected = suite.get_expected_array(case)
    if actual.shape != expected.shape:
        return f"The result has shape {actual.shape}, expected {expected.shape}."
    if not np.isfinite(actual).all():
        return f"The result contains NaN or infinity. {suite.exercise.advice}"
    if actual.ndim == 0:
        return suite.exercise.advice
    index = np.argwhere(~suite.compare_entries(actual, expected))[0].tolist()
    return f"Entry {index} is the first that differs. {suite.exercise.advice}"
