"""The fields of a graph that networkx and PyTorch Geometric have no attribute for, as one JSON string."""

import json
from typing import Any

from gnnlab.graph.columns import Column
from gnnlab.graph.data import GraphData

METADATA_KEY = "gnnlab"


def dump_metadata(graph: GraphData, **extra: Any) -> str:
    """Serialise the card's text, the class names, the columns and `extra`. A name that JSON lacks becomes text."""
    metadata = {
        "name": graph.name,
        "about": graph.about,
        "split": graph.split,
        "notes": dict(graph.notes),
        "class_names": list(graph.class_names),
        "columns": graph.columns,
        "edge_columns": graph.edge_columns,
    }
    return json.dumps(
        metadata | extra, default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value)
    )


def load_metadata(text: str) -> dict[str, Any]:
    """The inverse of `dump_metadata`: arguments of `Graph`, and the extra entries."""
    metadata = json.loads(text)
    for name in ("class_names", "graph_ids"):
        if name in metadata:
            metadata[name] = _restore_tuples(metadata[name])
    for name in ("columns", "edge_columns"):
        if metadata.get(name) is not None:
            metadata[name] = [Column(*values) for values in _restore_tuples(metadata[name])]
    return metadata


def _restore_tuples(value: Any) -> Any:
    return tuple(map(_restore_tuples, value)) if isinstance(value, list) else value
