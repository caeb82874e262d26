"""The content of a diagram: stages, each of which is a chain of operations. Formulas are in `typesetting`'s markup."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from enum import Enum
from itertools import groupby
from typing import NamedTuple

from torch import Tensor, nn

from gnnlab.models import Model
from gnnlab.viz.model_access import get_pool_name


class Kind(Enum):
    """What an operation reads besides its input. The values are the legend's texts."""

    LEARNED = "learned weights"
    GRAPH = "reads the graph"
    FIXED = "no parameters"


class Value(NamedTuple):
    """A tensor between two stages."""

    symbol: str
    shape: str
    note: str = ""


class Operation(NamedTuple):
    kind: Kind
    name: str
    formula: str
    shape: str  # of its result
    operands: str = ""  # the shapes of its parameters or its matrix


@dataclass(frozen=True)
class Stage:
    """One row of a diagram."""

    title: str
    equation: str
    input: Value
    operations: Sequence[Operation]
    output: Value
    _: KW_ONLY
    loop: str = ""  # if the stage repeats, the label of the arrow from its output back to its input
    continues: bool = True  # its input is the previous stage's output
    is_ordered: bool = True  # the operations run from left to right


class Sizes(NamedTuple):
    """The row counts of the tensors: symbols, or the numbers of a graph."""

    nodes: int | str = "N"
    edges: int | str = "E"
    graphs: int | None = None  # for a set of graphs
    pairs: int | str = "R"


class LayerSymbols(NamedTuple):
    """One layer, or a run of consecutive layers with the same shapes."""

    layer_index: int  # of the first
    title: str
    input: str
    output: str
    superscript: str  # of its weights
    loop: str


def format_shape(*sizes: int | str) -> str:
    return " × ".join(size if isinstance(size, str) else f"{size:,}" for size in sizes)


def format_operand(symbol: str, tensor: Tensor) -> str:
    return f"{symbol}: {format_shape(*tensor.shape)}"


def format_dropout(probability: float) -> str:
    return f"dropout {probability:g}" if probability else ""


def group_layers(layers: Sequence[nn.Module], *, last_differs: bool = True) -> list[LayerSymbols]:
    """Return the symbols of each layer. Hidden layers after the first share one stage if their shapes are equal."""

    def get_key(index: int) -> object:
        if index == 0 or (last_differs and index == len(layers) - 1):
            return index
        return [parameter.shape for parameter in layers[index].parameters()]

    result = []
    for _, group in groupby(range(len(layers)), get_key):
        first, *others = group
        if others:
            title = f"Layers {first + 1} to {others[-1] + 1}"
            loop = f"for ℓ = {first} to {others[-1]}, each with its own weights"
            result.append(LayerSymbols(first, title, "H^{(ℓ)}", "H^{(ℓ+1)}", "^{(ℓ)}", loop))
        else:
            superscript = f"^{{({first})}}"
            input_symbol = f"H{superscript}" if first else "X"
            result.append(
                LayerSymbols(first, f"Layer {first + 1}", input_symbol, f"H^{{({first + 1})}}", superscript, "")
            )
    return result


def make_pool_operation(model: Model, graph_count: int, width: int) -> Operation:
    formula = f"{get_pool_name(model)} over nodes"
    return Operation(Kind.GRAPH, "Pool each graph", formula, format_shape(graph_count, width))


def append_readout(stages: list[Stage], model: Model, sizes: Sizes) -> list[Stage]:
    """Return `stages`, followed on a set of graphs by the pooling of their output."""
    if sizes.graphs is None:
        return stages
    nodes = stages[-1].output
    pool = make_pool_operation(model, sizes.graphs, len(model.offset))
    equation = f"Y = {get_pool_name(model)}({nodes.symbol})"
    return [*stages, Stage("Readout", equation, Value(nodes.symbol, nodes.shape), [pool], Value("Y", pool.shape))]
