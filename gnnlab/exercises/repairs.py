"""Diagnose the mistakes that can occur in any exercise.

A repair changes the meaning of one kind of torch call while the answer runs. If the answer then passes every
case, that call is the cause, in whatever style the rest of the answer is written.
"""

import linecache
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor

from gnnlab.exercises.exercise import Answer, Case
from gnnlab.exercises.outcomes import CaseSuite, run_case
from gnnlab.exercises.tracing import Call, CallSite, CallTracer

MAX_CALL_COUNT = 100_000  # a repair can keep an answer's `while` loop from converging
EDGE_LIST_PARAMETERS = ("edge_index", "arcs")
UPDATE_FUNCTIONS = {"index_add", "index_put", "index_fill", "index_reduce", "index_copy", "masked_fill", "clamp"}
UPDATE_FUNCTIONS |= {"scatter", "scatter_add", "scatter_reduce"}
AXIS_FUNCTIONS = {"softmax", "log_softmax", "logsumexp", "sum", "mean", "amax", "max", "cat"}
BROADCASTING_FUNCTIONS = {"add", "sub", "mul", "mul_", "div", "div_", "eq", "ne", "gt", "ge", "lt", "le", "where"}


@dataclass(frozen=True, kw_only=True)
class Repair:
    hint: str  # `{name}` is replaced by the name of the repaired function
    applies_to: Callable[[Call], bool]
    execute: Callable[[Call], Any]


def find_repair_hint(suite: CaseSuite, answer: Answer, failing_case: Case) -> str | None:
    """The hint of the first repair with which `answer` passes every case."""
    for hint, repaired in _generate_repaired_answers(answer, failing_case):
        cases = (failing_case, *suite.cases)  # most repairs are rejected by the first
        if all(suite.is_correct(run_case(repaired, case), case) for case in cases):
            return hint
    return None


def _generate_repaired_answers(answer: Answer, case: Case) -> Iterator[tuple[str, Answer]]:
    for index, name in enumerate(case.arguments):
        if name in EDGE_LIST_PARAMETERS:
            hint = f"Senders and receivers are swapped. Row 0 of {name} sends and row 1 receives."
            yield hint, partial(_call_with_reversed_edges, answer, index)

    tracer = CallTracer()
    run_case(tracer.wrap(answer), case)
    for repair in REPAIRS:
        names = {call.site: call.name for call in tracer.calls if repair.applies_to(call)}
        for site, name in names.items():
            hint = repair.hint.format(name=name)
            if line := linecache.getline(site.filename, site.line_number).strip():
                hint += f" See `{line}`."
            yield hint, partial(_call_with_repair, answer, repair, [site])
        if names:  # the same mistake may occur at several call sites
            name = next(iter(names.values()))
            yield repair.hint.format(name=name), partial(_call_with_repair, answer, repair, None)


def _call_with_reversed_edges(answer: Answer, edge_list_index: int, *arguments: Any) -> Any:
    reversed_edges = arguments[edge_list_index].flip(0)
    return answer(*arguments[:edge_list_index], reversed_edges, *arguments[edge_list_index + 1 :])


def _call_with_repair(answer: Answer, repair: Repair, sites: Collection[CallSite] | None, *arguments: Any) -> Any:
    """Call `answer` with `repair` applied at `sites`, or at every call site if `sites` is None."""

    def execute(call: Call) -> Any:
        if len(tracer.calls) > MAX_CALL_COUNT:
            raise TimeoutError(f"The repaired answer made more than {MAX_CALL_COUNT} torch calls.")
        if (sites is None or call.site in sites) and repair.applies_to(call):
            return repair.execute(call)
        return call.execute()

    tracer = CallTracer(execute)
    return tracer.wrap(answer)(*arguments)


def _get_row_index(call: Call) -> Tensor | None:
    """`index` of an assignment `out[index] = ...` or `out[index, :] = ...`, if it is a vector of integers."""
    if call.name != "setitem":
        return None
    match call.args[1]:
        case Tensor() as index:
            pass
        case (Tensor() as index, slice(start=None, stop=None)):
            pass
        case _:
            return None
    return index if index.ndim == 1 and index.dtype == torch.long else None


def _accumulate_rows(call: Call) -> None:
    target, index, values = call.args
    if target.dtype != torch.bool:
        values = values - target[index]
    target.index_put_((_get_row_index(call),), values, accumulate=True)


def _update_in_place(call: Call) -> Any:
    return replace(call, function=getattr(Tensor, f"{call.name}_")).execute()


def _get_axis(call: Call) -> int | None:
    if call.name not in AXIS_FUNCTIONS or not call.operands or call.operands[0].ndim != 2:
        return None
    axes = (*call.args[1:2], call.kwargs.get("dim"), call.kwargs.get("axis"))
    return next((axis for axis in axes if isinstance(axis, int)), None)


def _use_other_axis(call: Call) -> Any:
    other_axis = 0 if _get_axis(call) in (1, -1) else 1
    kwargs = {name: value for name, value in call.kwargs.items() if name not in ("dim", "axis")}
    return call.function(call.args[0], other_axis, *call.args[2:], **kwargs)


def _get_root_exponent(call: Call) -> float | None:
    match call.name, call.args:
        case "sqrt", _:
            return 0.5
        case "rsqrt", _:
            return -0.5
        case "pow", (_, float(exponent)) if abs(exponent) == 0.5:
            return exponent
    return None


def _get_operand_ranks(call: Call) -> list[int]:
    """The numbers of dimensions of the operands of an elementwise function, without scalars."""
    if call.name not in BROADCASTING_FUNCTIONS:
        return []
    return [operand.ndim for operand in call.operands if operand.ndim]


def _append_axes(call: Call) -> Any:
    """Broadcast with the leading axes aligned, where torch aligns the trailing axes."""
    rank = max(_get_operand_ranks(call))
    args = list(call.args)
    for index, argument in enumerate(args):
        if isinstance(argument, Tensor):
            args[index] = argument.reshape(argument.shape + (1,) * (rank - argument.ndim))
    return call.function(*args, **call.kwargs)


def _use_column_vector(call: Call) -> Any:
    return call.function(call.args[0][:, None], *call.args[1:], **call.kwargs)


REPAIRS = (
    Repair(
        hint="`out[index] += ...` and `out[index] = ...` keep only one value for a repeated index. "
        "Accumulate with index_add_, or in a loop.",
        applies_to=lambda call: _get_row_index(call) is not None,
        execute=_accumulate_rows,
    ),
    Repair(
        hint="{name} returns a new tensor, which is discarded. Assign it, or call {name}_ with the underscore.",
        applies_to=lambda call: call.name in UPDATE_FUNCTIONS,
        execute=_update_in_place,
    ),
    Repair(
        hint="{name} runs along the wrong axis. dim=0 combines the rows, and dim=1 the entries within each row.",
        applies_to=lambda call: _get_axis(call) is not None,
        execute=_use_other_axis,
    ),
    Repair(
        hint="The square root needs its reciprocal: use rsqrt, or the power −0.5, in place of sqrt.",
        applies_to=lambda call: _get_root_exponent(call) == 0.5,
        execute=lambda call: call.args[0].rsqrt(),
    ),
    Repair(
        hint="The square root is inverted once too often: rsqrt is already 1 / sqrt.",
        applies_to=lambda call: _get_root_exponent(call) == -0.5,
        execute=lambda call: call.args[0].sqrt(),
    ),
    Repair(
        hint="A `[:, None]` is missing. A vector of shape (N,) broadcasts over the columns; "
        "to apply one entry to each row it needs the shape (N, 1).",
        applies_to=lambda call: len(set(_get_operand_ranks(call))) > 1,
        execute=_append_axes,
    ),
    Repair(
        hint="A `[:, None]` is missing. Two vectors combine entry by entry; "
        "to combine all pairs, the first needs the shape (N, 1).",
        applies_to=lambda call: _get_operand_ranks(call) == [1, 1],
        execute=_use_column_vector,
    ),
    Repair(
        hint="A `[:, None]` is missing. To repeat a vector across the columns, {name} needs the shape (N, 1).",
        applies_to=lambda call: call.name in ("expand", "expand_as", "repeat") and call.args[0].ndim == 1,
        execute=_use_column_vector,
    ),
    Repair(
        hint="A `[:, :, None]` is missing. To multiply each matrix of a batch by its own vector, "
        "the vectors need the shape (E, s, 1).",
        applies_to=lambda call: call.name in ("matmul", "bmm") and [tensor.ndim for tensor in call.operands] == [3, 2],
        execute=lambda call: torch.einsum("eij,ej->ei", *call.operands),
    ),
)
