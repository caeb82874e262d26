"""What a model records about its training graph beside the weights: columns, their scaling, and class names.

In a `state_dict` this is the entry "_extra_state": UTF-8 JSON in a uint8 tensor. Format version 1 has no such entry.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from gnnlab.graph import Column, Graph, Level
from gnnlab.models.alignment import (
    align_columns,
    align_node_codes,
    normalize_columns,
    normalize_name,
    normalize_node_ids,
)
from gnnlab.models.scaling import FeatureScaler
from gnnlab.sparse import Matrix
from gnnlab.tasks import TaskKind

FORMAT_VERSION = 2


@dataclass(frozen=True, eq=False)
class FeatureEncoder:
    """Aligns and scales a graph's node or edge features. Equal encoders share one result in a graph's cache."""

    width: int | None = None
    columns: tuple[Column, ...] | None = None
    node_ids: Sequence[Hashable] | None = None  # if the training graph had no features, so that X = I
    scaler: FeatureScaler | None = None

    def __call__(self, graph: Graph) -> Matrix:
        """The encoded node features."""
        X = graph.features
        if has_node_codes(graph) and self.node_ids is not None:
            X = align_node_codes(X, normalize_node_ids(graph.node_ids), self.node_ids)
        elif not graph.has_features and self.columns is not None:
            raise ValueError(f"The model was trained with the column {self.columns[0].name!r}, but the graph has no x.")
        return self.encode(X, graph.columns, "features")

    def align_graph(self, graph: Graph) -> Graph:
        """The graph with the trained columns as its `x`, unscaled; or the graph itself if it has those, or no names."""
        if self.columns is None or graph.columns is None or graph.targets is not None:
            return graph

        def build() -> Graph | None:
            if normalize_columns(graph.columns) == self.columns:
                return None
            return graph.replace(x=graph.get_features(self.remove_scaler()), columns=self.columns)

        return graph.cached((FeatureEncoder.align_graph, self), build) or graph

    def encode(self, X: Matrix, columns: Sequence[Column] | None, description: str) -> Matrix:
        if self.columns is not None and (normalized := normalize_columns(columns)):
            X = align_columns(X, normalized, self.columns)
        if self.width not in (None, X.shape[1]):
            raise ValueError(f"The model takes {self.width} {description}, but the graph has {X.shape[1]}.")
        return X if self.scaler is None else self.scaler.transform(X)

    @cached_property
    def _digest(self) -> bytes:
        digest = hashlib.sha256(repr((self.width, self.columns, self.node_ids)).encode())
        if self.scaler is not None:
            digest.update(repr(self.scaler.word_length).encode())
            for vector in (self.scaler.centers, self.scaler.scales, self.scaler.is_word):
                digest.update(vector.double().numpy().tobytes())
        return digest.digest()

    def __hash__(self) -> int:
        return hash(self._digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FeatureEncoder) and self._digest == other._digest

    def remove_scaler(self) -> FeatureEncoder:
        """The encoder that only aligns."""
        return replace(self, scaler=None)


@dataclass(frozen=True)
class Schema:
    nodes: FeatureEncoder = FeatureEncoder()
    edges: FeatureEncoder = FeatureEncoder()  # its width is None until it is decided, and 0 if none are read
    task_kind: TaskKind | None = None  # None before training
    class_names: tuple[Hashable, ...] | None = None
    embedded_node_ids: Sequence[Hashable] | None = None  # for a model with a learned vector for each node
    needs_biases: bool = False  # a column was centered in the first training, so 0 is no special value
    has_words: bool = False  # the first training graph had word features: see `scaling`
    has_version_1_weights: bool = False  # they were trained on unscaled features

    def to_tensor(self) -> Tensor:
        record = {
            "format_version": FORMAT_VERSION,
            "nodes": _write_encoder(self.nodes),
            "edges": _write_encoder(self.edges),
            "task_kind": None if self.task_kind is None else self.task_kind.name,
            "class_names": self.class_names,
            "embedded_node_ids": _write_node_ids(self.embedded_node_ids),
            "needs_biases": self.needs_biases,
            "has_words": self.has_words,
            "has_version_1_weights": self.has_version_1_weights,
        }
        return torch.frombuffer(bytearray(json.dumps(record).encode()), dtype=torch.uint8).clone()

    @classmethod
    def from_tensor(cls, tensor: Tensor) -> Schema:
        record = json.loads(tensor.to("cpu", torch.uint8).numpy().tobytes())
        if record["format_version"] > FORMAT_VERSION:
            raise ValueError(
                f"The state_dict has format version {record['format_version']}, and this gnnlab reads versions up to "
                f"{FORMAT_VERSION}. Upgrade gnnlab."
            )
        return cls(
            nodes=_read_encoder(record["nodes"]),
            edges=_read_encoder(record["edges"]),
            task_kind=None if record["task_kind"] is None else TaskKind[record["task_kind"]],
            class_names=None if record["class_names"] is None else tuple(map(normalize_name, record["class_names"])),
            embedded_node_ids=_read_node_ids(record["embedded_node_ids"]),
            needs_biases=record["needs_biases"],
            has_words=record["has_words"],
            has_version_1_weights=record["has_version_1_weights"],
        )


def has_node_codes(graph: Graph) -> bool:
    """Whether the features are X = I, so that each column stands for a node."""
    return not graph.has_features and graph.level is not Level.GRAPH


def _write_encoder(encoder: FeatureEncoder) -> dict[str, Any]:
    record: dict[str, Any] = {"width": encoder.width, "node_ids": _write_node_ids(encoder.node_ids)}
    if encoder.columns is not None:
        record["columns"] = [[column.name, column.category, column.offset, column.scale] for column in encoder.columns]
    if encoder.scaler is not None:
        record["centers"] = encoder.scaler.centers.tolist()
        record["scales"] = encoder.scaler.scales.tolist()
        record["is_word"] = encoder.scaler.is_word.int().tolist()
        record["word_length"] = encoder.scaler.word_length
    return record


def _read_encoder(record: dict[str, Any]) -> FeatureEncoder:
    columns = None
    if "columns" in record:
        columns = normalize_columns([Column(*fields) for fields in record["columns"]])
    scaler = None
    if "scales" in record:
        scaler = FeatureScaler(
            centers=torch.tensor(record["centers"], dtype=torch.double, device="cpu"),
            scales=torch.tensor(record["scales"], dtype=torch.double, device="cpu"),
            is_word=torch.tensor(record["is_word"], dtype=torch.bool, device="cpu"),
            word_length=record["word_length"],
        )
    return FeatureEncoder(record["width"], columns, _read_node_ids(record["node_ids"]), scaler)


def _write_node_ids(node_ids: Sequence[Hashable] | None) -> Any:
    """A range is stored as its length."""
    return len(node_ids) if isinstance(node_ids, range) else node_ids


def _read_node_ids(stored: Any) -> Sequence[Hashable] | None:
    if stored is None:
        return None
    return range(stored) if isinstance(stored, int) else normalize_node_ids(stored)
