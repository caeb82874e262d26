"""`draw_architecture`: choose the description that matches a model, and paint it."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any

from torch import nn

from gnnlab import models
from gnnlab.graph import Graph, Level
from gnnlab.tasks import TaskKind, infer_task_kind
from gnnlab.viz.architecture import layered, recurrent
from gnnlab.viz.architecture.generic import describe_module
from gnnlab.viz.architecture.painting import paint_stages
from gnnlab.viz.architecture.stages import Kind, Operation, Sizes, Stage, Value, format_shape
from gnnlab.viz.drawing import merge_drawings
from gnnlab.viz.geometry import make_row
from gnnlab.viz.model_access import evaluation_mode
from gnnlab.viz.scene import Scene

DESCRIBERS: dict[type, Callable[[Any, Sizes], list[Stage]]] = {
    models.MLP: layered.describe_stack,
    models.ChebNet: layered.describe_stack,
    models.GCN: layered.describe_stack,
    models.GraphSAGE: layered.describe_stack,
    models.GAT: layered.describe_gat,
    models.EGNN: layered.describe_egnn,
    models.SGC: layered.describe_sgc,
    models.GIN: layered.describe_gin,
    models.FixedPointGNN: recurrent.describe_fixed_point_gnn,
    models.GPNN: recurrent.describe_gpnn,
}
ROW_COUNT_NOUNS = {"N": "nodes", "E": "edges", "R": "node pairs"}
# A subclass that overrides one of these no longer computes its base class's equations.
FORWARD_HOOKS = ("forward", "states", "read_out", "apply_layer", "get_operator", "activate", "run_phase", "propagate")


def draw_architecture(model: nn.Module, graph: Graph | None = None) -> Scene:
    """Draw a model's layers with their equations, operations and tensor shapes, as read from the model itself.

    A model that is not one of the course's is drawn from its modules and parameters.

    Args:
        graph: replaces N and E with its sizes, and adds the readout if it is a set of graphs. A model that is not one
            of the course's runs on it once, to measure its shapes.
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"model must be a model instance, such as GCN(1433, 7), got {model!r}.")
    if graph is not None and not isinstance(graph, Graph):
        raise TypeError(f"graph must be a Graph or None, got {type(graph).__name__}.")
    if graph is not None:
        model = _resolve_edge_features(model, graph)
    stages = describe_model(model, graph)
    drawing, height = paint_stages(stages)
    name = type(model).__name__
    panel = merge_drawings(make_row(height), [drawing])
    return Scene(f"The architecture of {name}", [panel], height=height, captions=[_write_caption(model, stages)])


def _write_caption(model: nn.Module, stages: list[Stage]) -> str:
    """Return the model's size, and the meaning of each symbol that is not in an equation."""
    parameter_count = sum(parameter.numel() for parameter in model.parameters())
    sentences = [f"{type(model).__name__}, with {parameter_count:,} parameters."]
    operations = [operation for stage in stages for operation in stage.operations]
    shapes = [stages[0].input.shape, *(operation.shape for operation in operations)]
    row_counts = {shape.split(" ")[0] for shape in shapes}
    sentences += [f"{symbol} counts {noun}." for symbol, noun in ROW_COUNT_NOUNS.items() if symbol in row_counts]
    if any("•" in operation.formula for operation in operations):
        sentences.append("The • is the previous box's result.")
    if not all(stage.is_ordered for stage in stages):
        sentences.append("Its forward method may use these members in any order.")
    return " ".join(sentences)


def describe_model(model: nn.Module, graph: Graph | None = None) -> list[Stage]:
    """Return the rows of the diagram."""
    sizes = _get_sizes(graph)
    if _keeps_equations(model, models.LinkPredictor):
        assert isinstance(model, models.LinkPredictor)
        stages = _describe_encoder(model.encoder, graph, sizes)
        return [*stages, _describe_decoder(stages[-1].output, sizes)]
    stages = _describe_encoder(model, graph, sizes)
    output = stages[-1].output._replace(note=_name_output(model, graph))
    return [*stages[:-1], replace(stages[-1], output=output)]


def _resolve_edge_features(model: nn.Module, graph: Graph) -> nn.Module:
    """Return `model`, or a copy with the weights that `fit` would create for the graph's edge features."""
    schemas = [module.schema for module in model.modules() if isinstance(module, models.Model)]
    if not isinstance(model, models.Model) or all(schema.edges.width is not None for schema in schemas):
        return model
    resolved = deepcopy(model)
    with evaluation_mode(resolved):
        resolved.resolve_edge_features(graph)
    return resolved


def _get_sizes(graph: Graph | None) -> Sizes:
    if graph is None:
        return Sizes()
    graph_count = graph.num_graphs if graph.level is Level.GRAPH else None
    pair_count = "R" if graph.pairs is None else graph.pairs.shape[1]
    return Sizes(graph.num_nodes, graph.num_edges, graph_count, pair_count)


def _keeps_equations(model: nn.Module, base_class: type) -> bool:
    """Whether `model` is a `base_class` that overrides no part of the forward pass."""
    is_inherited = (getattr(type(model), hook, None) is getattr(base_class, hook, None) for hook in FORWARD_HOOKS)
    return isinstance(model, base_class) and all(is_inherited)


def _describe_encoder(model: nn.Module, graph: Graph | None, sizes: Sizes) -> list[Stage]:
    has_course_layers = all(type(layer).__module__.startswith("gnnlab.") for layer in getattr(model, "layers", ()))
    for base_class, describe in DESCRIBERS.items():
        if _keeps_equations(model, base_class) and has_course_layers:
            return describe(model, sizes)
    return describe_module(model, graph, sizes)


def _describe_decoder(encoder_output: Value, sizes: Sizes) -> Stage:
    width = encoder_output.shape.split(" × ")[-1]
    scores = Value("s", format_shape(sizes.pairs, 1), "logits")
    operations = [
        Operation(Kind.GRAPH, "Select", "z_u, z_v", format_shape(sizes.pairs, 2, width), "for each pair (u, v)"),
        Operation(Kind.LEARNED, "Dot product", "z_u^T z_v + b", scores.shape, "b: 1"),
    ]
    return Stage("Decoder", "s_{uv} = z_u^T z_v + b", Value("Z", encoder_output.shape), operations, scores)


def _name_output(model: nn.Module, graph: Graph | None) -> str:
    task_kind = model.schema.task_kind if isinstance(model, models.Model) else None
    if task_kind is None and graph is not None:
        task_kind = infer_task_kind(graph)
    return "prediction" if task_kind is TaskKind.REGRESSION else "logits"
