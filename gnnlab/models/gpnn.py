"""Liao et al. 2018, "Graph partition neural networks for semi-supervised classification" (notebooks 07 and 08).

In each phase of a schedule, for the edges v → u that send and the nodes u that update (`GPNN.run_phase`)::

    (1) m_vu = M_c(v,u)(h_v)                       an affine map for each edge type c, or the identity without types
    (2) a_u = AGGREGATE({m_vu : v sends to u})     the sum, mean or max
    (3) h_u′ = U(h_u, a_u)                         one of `updates`

Algorithm 1, the order of the phases, is `schedules.partitioned`.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnlab import partition, schedules
from gnnlab.batching import Pool
from gnnlab.graph import Graph
from gnnlab.models.alignment import normalize_node_ids
from gnnlab.models.base import Model, accepts_focus
from gnnlab.models.layers import Affine, check_choice, check_sizes, create_weight
from gnnlab.models.phases import PhasePlan, plan_phases, run_phases
from gnnlab.models.schema import Schema
from gnnlab.models.updates import LSTM, UPDATES
from gnnlab.schedules import Schedule
from gnnlab.sparse import Matrix, SparseMatrix, dropout, get_stored_values, take_rows

MAX_GRADIENT_NORM = 5.0


def build_default_schedule(graph: Graph, k: int = 5, steps: int = 3) -> Schedule:
    """Algorithm 1 on k spectral parts. In a set of graphs each graph is its own part, whatever else is in its batch."""
    if graph.graph_index is not None:
        return schedules.partitioned(graph, graph.graph_index, steps)
    return schedules.partitioned(graph, partition.spectral(graph, min(k, graph.num_nodes)), steps)


class GPNN(Model):
    """A gated GNN that runs any schedule. One message function and one update serve all phases.

    The defaults were chosen on Cora's validation nodes. `experiments.gpnn` has the authors' settings.

    Args:
        schedule: a function from a graph to a `Schedule`. It is called once for each graph.
        state: the size of a node's state.
        aggregate: "sum", "mean" or "max", over the messages of one phase.
        update: "gru", "lstm" or "dense".
        num_edge_features: the number of edge types, one-hot in `edge_attr`. An edge with several gets the weighted
            sum of their messages. By default `fit` takes it from the graph, and 0 ignores them.
        num_nodes: embedding-input. Each node's first state is learned, and `fit` initialises it from the node's
            features where it has any. Without it, feature-input: the first state is x W + b.
        skip: the output network also reads the features: x itself, or x W + b with embedding-input.
        hidden: the widths of the output network's tanh layers.
        rescale: `fit` multiplies the features by a `gain` that gives the non-zero ones a mean square of 1. False
            leaves the features exactly as they are given.
        dropout: on the features, and on the final states.
        learning_rate, weight_decay: for Adam. Embeddings do not decay, and gradients are clipped to a norm of 5.
        pool, scale_features: see `Model`.
    """

    is_layered = False
    message: nn.Module
    gain: Tensor
    started: Tensor  # whether `gain` and `embedding` have been initialised from a graph

    def __init__(
        self,
        num_features: int,
        num_classes: int,
        *,
        schedule: Callable[[Graph], Schedule] = build_default_schedule,
        state: int = 32,
        aggregate: str = "mean",
        update: str = "gru",
        num_edge_features: int | None = None,
        num_nodes: int | None = None,
        skip: bool = True,
        hidden: Sequence[int] = (),
        rescale: bool = True,
        dropout: float = 0.5,
        learning_rate: float = 0.01,
        weight_decay: float = 5e-3,
        pool: str | Pool = "mean",
        scale_features: bool = True,
    ) -> None:
        super().__init__(
            num_features,
            num_classes,
            num_edge_features=num_edge_features,
            pool=pool,
            scale_features=scale_features and rescale,
        )
        check_sizes(state=state, hidden=min(hidden, default=1))
        check_choice("aggregate", aggregate, ("sum", "mean", "max"))
        check_choice("update", update, UPDATES)
        if not callable(schedule):
            raise TypeError("schedule must be a function of the graph, such as lambda g: schedules.synchronous(g, 3).")
        self.schedule = schedule
        self.state = state
        self.aggregate = aggregate
        self.rescale = rescale
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.input = Affine(num_features, state)
        self.update = UPDATES[update](state)
        self.embedding = None if num_nodes is None else nn.Parameter(torch.empty(num_nodes, state).uniform_(-1, 1))
        self.register_buffer("gain", torch.tensor(1.0))
        self.register_buffer("started", torch.tensor(False))
        self.message = self._create_message_function()
        widths = [state, *hidden, num_classes]
        self.output = nn.ModuleList(Affine(fan_in, fan_out) for fan_in, fan_out in pairwise(widths))
        self.skip = create_weight(num_features if num_nodes is None else state, widths[1]) if skip else None

    # The equations

    def run_phase(self, plan: PhasePlan, H: Tensor) -> Tensor:
        """The new states of the nodes that a phase updates, from the states H of the nodes that it reads."""
        m = self.message(H[:, : self.state]).reshape(-1, self.state)  # Eq. 1, for each sender and edge type
        a = plan.aggregate(m, self.aggregate)  # Eq. 2
        return self.update(a, H[: plan.update_count])  # Eq. 3

    def propagate(self, graph: Graph, H: Tensor) -> Tensor:
        """(N, state): the states after the schedule, from the first states H."""
        if isinstance(self.update, LSTM):
            H = F.pad(H, (0, self.state))  # the cell state
        return run_phases(H, self._get_plans(graph, H.dtype), self.run_phase)[:, : self.state]

    @accepts_focus
    def states(self, graph: Graph) -> list[Tensor]:
        """The states after the schedule, and then the output of each layer of the output network."""
        self._check_embedded_nodes(graph)
        x = self._apply_gain(dropout(self.get_features(graph), self.dropout, self.training))
        projected = self.input(x)
        H = self.propagate(graph, projected if self.embedding is None else self.embedding)
        skip_input = x if self.embedding is None else projected
        if graph.targets is not None:
            H = H[graph.targets]
            skip_input = take_rows(skip_input, graph.targets)
        outputs = [H, self.output[0](dropout(H, self.dropout, self.training))]
        if self.skip is not None:  # [h ‖ x] W is h W₁ + x W₂, in which x can stay sparse
            outputs[1] = outputs[1] + skip_input @ self.skip
        for layer in self.output[1:]:
            outputs.append(layer(outputs[-1].tanh()))
        return outputs

    def embed_nodes(self, graph: Graph) -> Tensor:
        return self.states(graph.whole)[0]

    def optimizer(self) -> torch.optim.Optimizer:
        groups: list[dict] = [
            {"params": [p for p in self.parameters() if p is not self.embedding], "weight_decay": self.weight_decay},
            {"params": [p for p in self.parameters() if p is self.embedding], "exempt": True},
        ]
        adam = torch.optim.Adam(groups, self.learning_rate, eps=1e-7, fused=True)

        def clip_gradients(*_: object) -> None:
            nn.utils.clip_grad_norm_(self.parameters(), MAX_GRADIENT_NORM, foreach=True)

        adam.register_step_pre_hook(clip_gradients)
        return adam

    # Initialisation and planning

    @torch.no_grad()
    def prepare_for(self, graph: Graph) -> None:
        """Before a first training, set the gain, and start the embeddings at a random projection of the features."""
        self._check_embedded_nodes(graph)
        super().prepare_for(graph)
        if self.embedding is not None:
            self.schema = replace(self.schema, embedded_node_ids=normalize_node_ids(graph.node_ids))
        if self.started:
            return
        self.started.fill_(True)
        x = self.get_features(graph).to(self.gain.device)
        values = get_stored_values(x)
        if self.rescale and values.any():
            self.gain.copy_(values.count_nonzero().sqrt() / values.norm())
        if self.embedding is not None and graph.has_features:
            projected = x @ self.input.weight
            has_features = projected.any(1)
            random_row_length = (self.state / 3) ** 0.5
            self.embedding[has_features] = F.normalize(projected[has_features], dim=1) * random_row_length

    def set_schema(self, schema: Schema) -> None:
        previous_width = self.schema.edges.width or 0
        super().set_schema(schema)
        if (schema.edges.width or 0) != previous_width:
            with torch.device("cpu"):
                self.message = self._create_message_function().to(self.input.weight)

    def _create_message_function(self) -> nn.Module:
        type_count = self.schema.edges.width
        return Affine(self.state, self.state, copies=type_count) if type_count else nn.Identity()

    def _apply_gain(self, x: Matrix) -> Matrix:
        return x.with_values(self.gain * x.values) if isinstance(x, SparseMatrix) else self.gain * x

    def _get_plans(self, graph: Graph, dtype: torch.dtype) -> list[PhasePlan]:
        def build() -> list[PhasePlan]:
            schedule = graph.whole.cached(self.schedule, lambda: self.schedule(graph.whole))
            types = edge_features if edge_features.shape[1] else edge_features.new_ones(graph.num_edges, 1)
            return plan_phases(graph, schedule, types.to(dtype), self.aggregate)

        edge_features = self.get_edge_features(graph)
        return graph.cached((GPNN, self.schedule, self.aggregate, self.schema.edges, dtype), build)

    def _check_embedded_nodes(self, graph: Graph) -> None:
        if self.embedding is None:
            return
        if len(self.embedding) != graph.num_nodes:
            raise ValueError(f"The model embeds {len(self.embedding)} nodes, but the graph has {graph.num_nodes}.")
        node_ids = graph.whole.cached(normalize_node_ids, lambda: normalize_node_ids(graph.node_ids))
        trained_ids = self.schema.embedded_node_ids
        if trained_ids is not None and node_ids != trained_ids:
            raise ValueError("The model has an embedding for each training node, but this graph has other node_ids.")
