"""The numbers that a model computes at one node, and the formulas that describe them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from typing import NamedTuple

import torch
from torch import Tensor

from gnnlab.sparse import Matrix, SparseMatrix


class Step(Flag):
    """A step of the forward pass. Each term of an equation lists the steps in which it is highlighted."""

    NEIGHBORS = auto()
    TRANSFORM = auto()
    WEIGHTS = auto()
    MESSAGES = auto()
    AGGREGATE = auto()
    UPDATE = auto()
    READOUT = auto()
    OUTPUT = auto()


SUM_TERM = Step.AGGREGATE
WEIGHT_TERM = Step.WEIGHTS | Step.MESSAGES | Step.AGGREGATE
MATRIX_TERM = Step.TRANSFORM | Step.MESSAGES | Step.AGGREGATE
INPUT_TERM = Step.NEIGHBORS | MATRIX_TERM

type Equation = Sequence[tuple[str, Step]]


class Row(NamedTuple):
    """An intermediate vector of an update or a readout."""

    description: str
    formula: str
    vector: Tensor


@dataclass(frozen=True, kw_only=True)
class Notation:
    """The formulas of one layer, in the markup of `typesetting`."""

    equation: Equation
    definition: str = ""  # a second line, highlighted in `definition_steps`
    definition_steps: Step = Step.WEIGHTS
    receiver: str = "i"
    sender: str = "j"
    input: str = "h_j"
    value: str = "h_j W"  # equal to `input` if the layer has no transform
    weight: str = ""
    aggregate: str = ""
    weight_name: str = "Weights"
    weight_caption: str = ""
    aggregate_caption: str = ""
    update_caption: str


@dataclass(frozen=True, kw_only=True)
class LayerTrace:
    """One layer at one node, for one head or channel. S is the number of senders."""

    title: str
    notation: Notation
    senders: Tensor  # (S,) node numbers
    inputs: Matrix  # (S, input width): the senders' embeddings
    values: Matrix  # (S, width): the same after the transform
    weights: Tensor | None  # (S,). The aggregate is the weighted sum of `values`, or without weights their maximum
    aggregate: Tensor  # (width,)
    update: Sequence[Row]  # the last row is the model's own output of this layer
    projects_aggregate: bool = False  # `update` is in another vector space than `aggregate`
    column_basis: Tensor | None = None  # chooses the displayed entries, so that several traces can show the same ones


@dataclass(frozen=True, kw_only=True)
class Recording:
    """A forward pass on a whole graph, from which the numbers of any node are read."""

    trace_layers: Callable[[int, int], list[LayerTrace]]  # of a node, and a head or channel
    embeddings: Tensor  # (N, width): the input of the pooling
    trace_node_readout: Callable[[int], list[Row]] = lambda _: []  # what precedes the pooling, for one node
    trace_head: Callable[[int], list[Row]] = lambda _: []  # what follows the pooling, for one row of the output
    part_kind: str = "head"
    part_names: Sequence[str] = ("1",)  # the heads or channels


def get_row_entries(matrix: SparseMatrix, row: int) -> tuple[Tensor, Tensor]:
    """Return the column indices and the values of one row."""
    entries = matrix.take_rows(torch.tensor([row], device=matrix.device))
    return entries.column_indices.long(), entries.values


def compute_aggregate(values: Matrix, weights: Tensor | None) -> Tensor:
    """Return the weighted sum of the rows of `values`, or their maximum without `weights`; 0 without any rows."""
    if len(values) == 0:
        return torch.zeros(values.shape[1], dtype=values.dtype, device=values.device)
    if weights is None:
        return values.to_dense().amax(0)
    return values.T @ weights.to(values.dtype)


def confirm_update(rows: list[Row], model_output: Tensor, title: str) -> list[Row]:
    """Return `rows` with `model_output` as the last vector, after checking that the rows lead to it."""
    result = rows[-1].vector
    tolerance = 1e-3 * max(float(row.vector.abs().max()) for row in rows) + 1e-5
    if result.shape != model_output.shape or not torch.allclose(result, model_output, rtol=0, atol=tolerance):
        raise ValueError(
            f"{title}: the model's output differs from the equation of its base class, so inspect_model cannot show "
            "it. This happens when a subclass or a hook changes the forward pass."
        )
    return [*rows[:-1], rows[-1]._replace(vector=model_output)]
