"""Methods that a task can forbid, recognised in the torch calls of an answer on its largest case."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from gnnlab.exercises.tracing import Call

type Restriction = Callable[[Sequence[Call]], str | None]  # returns a hint if the calls violate it

# N in the largest case. That graph is sparse, so a tensor with a row per node or per edge has under N² entries.
LARGE_SIZE = 37

PRODUCT_FUNCTIONS = {"matmul", "rmatmul", "linalg_matmul", "mm", "bmm", "mv", "addmm", "addmv", "_sparse_mm"}
PRODUCT_FUNCTIONS |= {"einsum", "tensordot", "inner", "linear", "linalg_multi_dot"}
POWER_FUNCTIONS = {"matrix_power", "linalg_matrix_power"}


def forbid_dense_matrix(calls: Sequence[Call]) -> str | None:
    for call in calls:
        for tensor in (call.result, *call.operands):
            if _count_entries(tensor) >= LARGE_SIZE**2 and tensor.layout == torch.strided:
                return (
                    f"For N = {LARGE_SIZE} it builds a dense tensor of shape {tuple(tensor.shape)}, "
                    "with at least N × N entries. Work from the edge list alone."
                )
    return None


def forbid_matrix_product(calls: Sequence[Call]) -> str | None:
    if any(map(_is_matrix_product, calls)):
        return "It multiplies N × N matrices. Bracket the products from right to left."
    return None


def forbid_functions(*names: str, hint: str) -> Restriction:
    return lambda calls: hint if any(call.name in names for call in calls) else None


def limit_products(max_count: int, *, hint: str) -> Restriction:
    """Allow at most `max_count` products that have an N × N operand."""

    def check_product_count(calls: Sequence[Call]) -> str | None:
        products = [call for call in calls if call.name in PRODUCT_FUNCTIONS and _count_matrix_operands(call)]
        return hint if len(products) > max_count else None

    return check_product_count


def limit_calls(max_count: int, *, hint: str) -> Restriction:
    """Allow at most `max_count` torch calls, which excludes a Python loop with more iterations than that."""
    return lambda calls: hint if len(calls) > max_count else None


def _is_matrix_product(call: Call) -> bool:
    if _count_entries(call.result) >= LARGE_SIZE**3:  # the product written with broadcasting
        return True
    if _count_entries(call.result) < LARGE_SIZE**2:
        return False
    return call.name in POWER_FUNCTIONS or (call.name in PRODUCT_FUNCTIONS and _count_matrix_operands(call) >= 2)


def _count_matrix_operands(call: Call) -> int:
    return sum(_count_entries(operand) >= LARGE_SIZE**2 for operand in call.operands)


def _count_entries(value: object) -> int:
    return value.numel() if isinstance(value, Tensor) else 0
