"""Work out a model's `Schema` from the graph that it is about to be trained on."""

from collections.abc import Hashable
from dataclasses import replace

from torch import Tensor

from gnnlab.graph import Graph
from gnnlab.models.alignment import normalize_columns, normalize_name, normalize_node_ids
from gnnlab.models.scaling import FeatureScaler, fit_edge_scaler, fit_feature_scaler
from gnnlab.models.schema import FeatureEncoder, Schema, has_node_codes
from gnnlab.tasks import TaskKind, count_training_labels, infer_task_kind


def fit_schema(schema: Schema, graph: Graph, scale_features: bool) -> Schema:
    """The schema for training on `graph`. A trained model keeps its columns, and their scaling unless units changed."""
    task_kind = infer_task_kind(graph)
    class_names = tuple(map(normalize_name, graph.class_names))
    nodes = schema.nodes.remove_scaler()
    edges = schema.edges.remove_scaler()
    if schema.task_kind is None:
        node_ids = normalize_node_ids(graph.node_ids) if has_node_codes(graph) else None
        nodes = FeatureEncoder(nodes.width or graph.num_features, normalize_columns(graph.columns), node_ids)
        if edges.width:
            edges = FeatureEncoder(edges.width, normalize_columns(graph.edge_columns))
    else:
        check_class_order(schema, graph)
    X = graph.get_features(nodes)
    is_scaled = scale_features and not schema.has_version_1_weights
    if is_scaled and graph.has_features:
        class_count = _count_classes(graph, task_kind)
        scaler = graph.cached((fit_feature_scaler, nodes, class_count), lambda: fit_feature_scaler(X, class_count))
        nodes = replace(nodes, scaler=_choose_scaler(schema.nodes.scaler, scaler))
        if schema.task_kind is None:
            schema = replace(schema, needs_biases=scaler.shifts_columns, has_words=bool(scaler.is_word.any()))
    if is_scaled and edges.width:
        scaler = fit_edge_scaler(encode_edge_features(edges, graph))
        edges = replace(edges, scaler=_choose_scaler(schema.edges.scaler, scaler))
    return replace(schema, nodes=nodes, edges=edges, task_kind=task_kind, class_names=class_names)


def _count_classes(graph: Graph, task_kind: TaskKind) -> int | None:
    match task_kind:
        case TaskKind.CLASSES:
            return int(count_training_labels(graph).count_nonzero())
        case TaskKind.BINARY_LABELS:
            return 2
    return None


def _choose_scaler(trained: FeatureScaler | None, measured: FeatureScaler) -> FeatureScaler:
    return trained if trained is not None and trained.has_same_units(measured) else measured


def encode_edge_features(encoder: FeatureEncoder, graph: Graph) -> Tensor:
    """(E, P): the edge features as the model reads them, with P = 0 if it reads none."""

    def build() -> Tensor:
        no_features = graph.edge_index.new_zeros(graph.num_edges, 0).float()
        if not encoder.width:
            return no_features
        edge_attr = no_features if graph.edge_attr is None else graph.edge_attr
        return encoder.encode(edge_attr, graph.edge_columns, "edge features").to_dense()

    return graph.whole.cached((encode_edge_features, encoder), build)


def check_class_order(schema: Schema, graph: Graph) -> None:
    """Refuse a graph that numbers a trained model's classes or targets differently."""
    trained_numbers: dict[Hashable, int] = {name: number for number, name in enumerate(schema.class_names or ())}
    for number, name in enumerate(map(normalize_name, graph.class_names)):
        if trained_numbers.get(name, number) != number:
            raise ValueError(
                f"{name!r} is output {trained_numbers[name]} of the trained model, but number {number} in this graph's "
                "class_names. Read the new tables with read_graph(..., like=training_graph), or train a new model."
            )
