"""Scarselli, Gori, Tsoi, Hagenbuchner and Monfardini 2009, "The graph neural network model" (notebook 06).

The equations, and the code that computes them::

    (1) x_n = f(l_n, l_co[n], x_ne[n], l_ne[n])              one of the two below
        o_n = g(x_n, l_n)                                    `FixedPointGNN.output`
    (2) x = F(x, l)                                          `FixedPointGNN.states`
    (4) x(t + 1) = F(x(t), l)                                `fixed_point.Solver`, which has the gradient, Eqs. 7 and 8

    (3)  x_n = Σ_{u ∈ ne[n]} h(l_n, l_(n,u), x_u, l_u)       `transitions.NonlinearTransition`, with an MLP as h
    (12) h = A_nu x_u + b_n                                  `transitions.LinearTransition`
    (13) A_nu = μ / (s |ne[u]|) · Ξ,  Ξ = φ(l_n, l_(n,u), l_u)
    (14) b_n = ρ(l_n)
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from gnnlab.batching import POOLS, Pool, first_node_pool
from gnnlab.fixed_point import Solver
from gnnlab.graph import Batch, Graph
from gnnlab.models.base import Model, accepts_focus
from gnnlab.models.layers import Affine, check_choice, check_sizes, create_weight
from gnnlab.models.schema import Schema
from gnnlab.models.transitions import LinearTransition, MessageEdges, NonlinearTransition, build_message_edges
from gnnlab.sparse import Matrix
from gnnlab.subgraphs import get_component_labels, subgraph

TRANSITIONS: dict[str, type] = {"linear": LinearTransition, "nonlinear": NonlinearTransition}
DEFAULT_POOL = "mean"
WORD_LEARNING_RATE = 0.02
WORD_WEIGHT_DECAY = 1e-4
NETWORK_WEIGHT_DECAY = 3e-3  # these three were chosen on validation nodes


class FixedPointGNN(Model):
    """Messages pass until the states stop changing; then a network reads each node's state and features.

    Training starts each iteration from the last one's result. Evaluation starts from zero, so that it depends on the
    weights and the graph alone.

    The paper's five hidden units and Rprop suit a few features and many labels. On word features they overfit, and
    cannot separate many classes. So where `fit` finds words, g gets a linear term in them, and Adam replaces Rprop.

    Args:
        transition: "linear", a contraction by construction, or "nonlinear", kept one by a penalty.
        state, hidden: the size s of a state, and the hidden units of each network.
        mu: the bound on the 1-norm of the transition's Jacobian.
        beta: the weight of the penalty against the loss summed over the supervised nodes.
        num_edge_features: the number of columns of `edge_attr`; by default that of the first graph. 0 ignores them.
        directions: send messages against each edge too, with a flag that says which way they go.
        multiply: the output of the ranking experiment, x_n · π(x_n, l_n). It needs one state entry an output.
        tolerance, max_iterations: for `solver`, which also reports on the latest iterations.
        pool: see `Model`; by default the mean. The paper's supervised node is `batching.first_node_pool`.
        scale_features: see `Model`.
    """

    transition: LinearTransition | NonlinearTransition
    epochs = 1000
    learning_rate = 0.001  # Rprop's first step, as in the authors' simulator
    full_batch = True  # Rprop reads the signs of the gradient, which mini-batches would turn into noise
    is_layered = False

    def __init__(
        self,
        num_features: int,
        num_classes: int,
        *,
        transition: str = "linear",
        state: int = 5,
        hidden: int = 5,
        mu: float = 0.9,
        beta: float = 1000.0,
        num_edge_features: int | None = None,
        directions: bool = False,
        multiply: bool = False,
        tolerance: float = 1e-3,
        max_iterations: int = 500,
        pool: str | Pool | None = None,
        scale_features: bool = True,
    ) -> None:
        super().__init__(
            num_features,
            num_classes,
            num_edge_features=num_edge_features,
            pool=pool or DEFAULT_POOL,
            scale_features=scale_features,
        )
        check_sizes(state=state, hidden=hidden)
        check_choice("transition", transition, TRANSITIONS)
        if not 0 < mu < 1:
            raise ValueError(f"mu must be above 0 and below 1 for a contraction, got {mu}.")
        if multiply and state != num_classes:
            raise ValueError(f"multiply needs a state as large as the output, {num_classes}, got {state}.")
        self.scales_targets = not multiply  # x_n · π is in the targets' own units
        self.state = state
        self.beta = beta
        self.directions = directions
        self.multiply = multiply
        self.has_default_pool = pool is None
        self.transition = TRANSITIONS[transition](num_features, self._count_edge_inputs(), state, hidden, mu)
        self.g_label = Affine(num_features, hidden)
        self.g_state = create_weight(state, hidden)
        self.g_output = Affine(hidden, num_classes)
        self.g_words = nn.ParameterList()  # empty, or the weight of g's linear term: see `set_schema`
        self.solver = Solver(tolerance, max_iterations)

    # The equations

    @accepts_focus
    def states(self, graph: Graph) -> Tensor:  # type: ignore[override]
        """(N, s): the fixed point. Unlike a layered model, this one has a single matrix of states."""
        labels, edges = self.inputs(graph)
        F = partial(self.transition.step, edges)
        start = self.g_state.new_zeros(graph.num_nodes, self.state)
        return self.solver(F, start, *self.transition.prepare(labels, edges), warm=self.training)  # Eqs. 2 and 4

    def output(self, x: Tensor, labels: Matrix) -> Tensor:
        """g(x_n, l_n) of Eq. 1, for every node."""
        hidden = (x @ self.g_state + self.g_label(labels)).tanh()
        o = self.g_output(hidden)
        if self.g_words:
            o = o + labels @ self.g_words[0]
        return x * o if self.multiply else o

    @accepts_focus
    def read_out(self, graph: Graph, states: Any) -> Tensor:
        return self.apply_pool(graph, self.output(states, self.get_features(graph)))

    @accepts_focus
    def penalty(self, graph: Graph, logits: Tensor) -> Tensor:
        """β p_w at the states of the call that gave `logits`, divided by their rows as the mean loss is."""
        if isinstance(self.transition, LinearTransition) or self.solver.forward is None:
            return logits.new_zeros(())
        labels, edges = self.inputs(self.select_input(graph)[0])
        return self.beta * self.transition.compute_penalty(labels, edges, self.solver.forward.value) / len(logits)

    def embed_nodes(self, graph: Graph) -> Tensor:
        return self.states(graph.whole)

    def optimizer(self) -> torch.optim.Optimizer:
        if self.g_words:
            groups: list[dict] = [
                {"params": list(self.g_words), "weight_decay": WORD_WEIGHT_DECAY},
                {"params": [p for p in self.parameters() if p is not self.g_words[0]]},
            ]
            return torch.optim.Adam(groups, WORD_LEARNING_RATE, weight_decay=NETWORK_WEIGHT_DECAY, fused=True)
        return torch.optim.Rprop(self.parameters(), lr=self.learning_rate, foreach=True)

    # Inputs and pruning

    def inputs(self, graph: Graph) -> tuple[Matrix, MessageEdges]:
        """The node features l, and the edges with theirs."""
        if graph.num_edge_features:
            self.resolve_edge_features(graph)
        edge_features = self.get_edge_features(graph)
        key = (build_message_edges, self.schema.edges, self.directions)
        edges = graph.whole.cached(key, lambda: build_message_edges(graph, edge_features, self.directions))
        return self.get_features(graph), edges

    def select_input(self, graph: Graph) -> tuple[Graph, Tensor | None]:
        """On a focused graph, only the connected components of the targets."""
        graph, rows = super().select_input(graph)
        if graph.targets is None:
            return graph, rows
        return graph.cached(_select_components, lambda: _select_components(graph.whole, graph.targets))

    def _count_edge_inputs(self) -> int:
        return (self.schema.edges.width or 0) + int(self.directions)

    def set_schema(self, schema: Schema) -> None:
        super().set_schema(schema)
        self.transition.edge_layer.resize_edge_weight(self._count_edge_inputs())
        if not schema.has_words:
            self.g_words = nn.ParameterList()
        elif not self.g_words:
            shape = (len(self.g_label.weight), len(self.g_output.bias))
            self.g_words.append(nn.Parameter(self.g_state.new_zeros(shape)))
        if self.has_default_pool:  # version 1 weights were trained to answer at the first node
            self.pool = first_node_pool if schema.has_version_1_weights else POOLS[DEFAULT_POOL]


def _select_components(graph: Graph, targets: Any) -> tuple[Graph, Tensor]:
    """The components that contain the targets, and the targets' numbers in them."""
    components = get_component_labels(graph)
    is_kept = torch.isin(components, components[targets])
    if bool(is_kept.all()) or len(targets) == 0:
        return graph, targets
    nodes = is_kept.nonzero()[:, 0]
    return Batch.from_subgraph(graph, nodes, subgraph(graph, nodes)), is_kept.cumsum(0)[targets] - 1
