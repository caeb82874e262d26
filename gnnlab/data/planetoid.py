"""Read the citation graphs in the format of Yang, Cohen and Salakhutdinov 2016."""

import io
import pickle
from collections import defaultdict
from typing import Any

import numpy as np

from gnnlab.data.features import encode_features

VALIDATION_SIZE = 500


class _RestrictedUnpickler(pickle.Unpickler):
    """Builds arrays, sparse matrices and neighbour lists, and refuses every other class or function."""

    def find_class(self, module: str, name: str) -> Any:
        from scipy.sparse import csr_matrix

        allowed = {
            "numpy.core.multiarray._reconstruct": np.empty(0).__reduce__()[0],
            "numpy.ndarray": np.ndarray,
            "numpy.dtype": np.dtype,
            "scipy.sparse.csr.csr_matrix": csr_matrix,
            "collections.defaultdict": defaultdict,
            "__builtin__.list": list,
        }
        if f"{module}.{name}" not in allowed:
            raise pickle.UnpicklingError(f"{module}.{name} is not allowed in a Planetoid file.")
        return allowed[f"{module}.{name}"]


def unpickle(content: bytes) -> Any:
    return _RestrictedUnpickler(io.BytesIO(content), encoding="latin1").load()


def read_planetoid(files: dict[str, bytes]) -> dict[str, np.ndarray]:
    """Plain arrays from the files `ind.NAME.PART`, whose checksums the caller has verified.

    Each edge appears once, without self-loops. Nodes missing from the files get no features and no label.
    """
    parts = _parse_files(files)
    arrays = _read_graph_and_split(parts, parts["ally"])
    nodes = np.arange(len(parts["graph"]))
    train_count = len(parts["y"])
    arrays["y"] = arrays["y"].astype(np.int8)
    arrays["val_mask"] = (nodes >= train_count) & (nodes < train_count + VALIDATION_SIZE)
    return encode_features(_assemble_features(parts)) | arrays


def read_nell(files: dict[str, bytes]) -> dict[str, np.ndarray]:
    """NELL at the label rate 0.001. Each relation node gets a one-hot code, as in the papers.

    The authors' copy lacks the file `ally`, so only the training and test nodes have labels.
    """
    from scipy.sparse import csr_array, hstack

    parts = _parse_files(files)
    word_features = _assemble_features(parts)
    relations = np.flatnonzero(np.diff(word_features.indptr) == 0)
    relation_count = len(relations)
    one_hot = csr_array(
        (np.ones(relation_count), (relations, np.arange(relation_count))), shape=(len(parts["graph"]), relation_count)
    )
    arrays = _read_graph_and_split(parts, parts["y"])
    arrays["class_names"] = np.arange(parts["y"].shape[1])
    return encode_features(hstack([word_features, one_hot], format="csr")) | arrays


def _parse_files(files: dict[str, bytes]) -> dict[str, Any]:
    """The content of each file, by its last suffix.

    "allx" and "ally" are the features and one-hot labels of the first nodes, and "y" those labels that train.
    Row i of "tx" and "ty" belongs to test node `index[i]`. "graph" maps each node to its neighbours.
    """
    parts = {}
    for name, content in files.items():
        suffix = name.rpartition(".")[2]
        if suffix == "index":
            parts[suffix] = np.array(content.split(), dtype=np.int64)
        else:
            parts[suffix] = unpickle(content)
    return parts


def _assemble_features(parts: dict[str, Any]) -> Any:
    from scipy.sparse import csr_array, vstack

    stacked = vstack([parts["allx"], parts["tx"]]).tocoo()
    node_of_row = np.concatenate([np.arange(parts["allx"].shape[0]), parts["index"]])
    shape = (len(parts["graph"]), stacked.shape[1])
    x = csr_array((stacked.data, (node_of_row[stacked.row], stacked.col)), shape=shape)
    x.eliminate_zeros()
    return x


def _read_graph_and_split(parts: dict[str, Any], first_labels: np.ndarray) -> dict[str, np.ndarray]:
    """The edges, labels, and training and test masks. `first_labels` holds one-hot labels of the first nodes."""
    nodes = np.arange(len(parts["graph"]))
    labels = np.full(len(nodes), -1)
    labels[: len(first_labels)] = first_labels.argmax(axis=1)
    labels[parts["index"]] = parts["ty"].argmax(axis=1)
    edges = [(node, other) for node, neighbors in parts["graph"].items() for other in neighbors if node < other]
    return {
        "edge_index": np.unique(edges, axis=0).T.astype(np.int32),
        "y": labels,
        "train_mask": nodes < len(parts["y"]),
        "test_mask": np.isin(nodes, parts["index"]),
    }
