"""Sample tables and assertions that the reader's tests share."""

EDGES = "source,target,weight\n007,7,1.5\n7,NA,2\nNA,São Paulo,0.25\n"
NODES = "id,size,kind,topic\n007,1.5,red,b\n7,2.25,blue,a\nNA,-3,red,\nSão Paulo,4,red,a\nalone,0,blue,b\n"


def get_edge_weights(graph):
    """Return {(source id, target id): weight}."""
    weights = [1] * graph.num_edges if graph.edge_weight is None else graph.edge_weight.tolist()
    edges = zip(graph.edge_index.T.tolist(), weights, strict=True)
    return {(graph.node_ids[source], graph.node_ids[target]): weight for (source, target), weight in edges}


def format_edges(graph):
    """Return the sorted edges as "a b, b c"."""
    return ", ".join(sorted(f"{source} {target}" for source, target in get_edge_weights(graph)))


def get_labels(graph):
    """Return {node id: class name or None}."""
    names = [*graph.class_names, None]
    return {node_id: names[index] for node_id, index in zip(graph.node_ids, graph.y.tolist(), strict=True)}


def format_split(graph):
    """Return one character a row: t for training, v for validation, e for test, and - for none."""
    parts = graph.train_mask * 1 + graph.val_mask * 2 + graph.test_mask * 3
    return "".join("-tve"[part] for part in parts.tolist())


def assert_is_sample_graph(graph):
    assert graph.node_ids == ("007", "7", "NA", "São Paulo", "alone")
    assert get_edge_weights(graph) == {("007", "7"): 1.5, ("7", "NA"): 2, ("NA", "São Paulo"): 0.25}
    assert graph.x.tolist() == [[1.5, 0, 1], [2.25, 1, 0], [-3, 0, 1], [4, 0, 1], [0, 1, 0]]
    assert graph.y.tolist() == [1, 0, -1, 0, 1]
    assert graph.class_names == ("a", "b")
