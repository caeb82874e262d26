"""A task on the edited graph, with a numeric score and a target."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import SupportsFloat, TypedDict

from gnnlab.graph import Graph
from gnnlab.operators import is_undirected
from gnnlab.subgraphs import get_component_labels
from gnnlab.viz.controls import format_error
from gnnlab.viz.formatting import format_count


class ChallengeStatus(TypedDict):
    """What the editor shows of a challenge."""

    description: str
    result: str
    is_solved: bool


@dataclass
class Challenge:
    """`GraphEditor.add_challenge` documents the fields."""

    description: str
    compute_score: Callable[[Graph], SupportsFloat]
    _: KW_ONLY
    at_most: float | None
    at_least: float | None
    node_count: int | None
    connected: bool
    best_score: float | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if (self.at_most is None) == (self.at_least is None):
            raise ValueError(f"Pass exactly one of at_most and at_least, got {self.at_most} and {self.at_least}.")

    def evaluate_graph(self, graph: Graph) -> ChallengeStatus:
        """Score `graph` and update `best_score`. If `graph` cannot be scored, the result gives the reason."""
        try:
            self._check_constraints(graph)
            score = float(self.compute_score(graph))
            if math.isnan(score):
                raise ValueError("The score of this graph is undefined (NaN).")
        except Exception as error:  # the reader's function may fail in any way on an intermediate graph
            result = f"No score. {format_error(error)}"
            return ChallengeStatus(description=self.description, result=result, is_solved=False)

        previous_best = score if self.best_score is None else self.best_score
        if self.at_most is not None:
            self.best_score = min(score, previous_best)
            is_solved = score <= self.at_most
            target = f"≤ {self.at_most:g}"
        else:
            assert self.at_least is not None
            self.best_score = max(score, previous_best)
            is_solved = score >= self.at_least
            target = f"≥ {self.at_least:g}"
        result = f"Score {score:.4g} (target {target}, best {self.best_score:.4g})."
        if is_solved:
            result = f"✓ Solved. {result}"
        return ChallengeStatus(description=self.description, result=result, is_solved=is_solved)

    def _check_constraints(self, graph: Graph) -> None:
        if self.node_count not in (None, graph.num_nodes):
            raise ValueError(f"The graph must have {self.node_count} nodes, but has {graph.num_nodes}.")
        if not self.connected:
            return
        if not is_undirected(graph):
            raise ValueError("The graph must be undirected, but has a directed edge.")
        component_count = len(get_component_labels(graph).unique())
        if component_count > 1:
            raise ValueError(f"The graph must be connected, but has {format_count(component_count, 'component')}.")
