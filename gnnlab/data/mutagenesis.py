"""Read the Mutagenesis molecules in the MATLAB format of Scarselli's group."""

import io
from typing import Any

import numpy as np


def read_mutagenesis(content: bytes) -> dict[str, Any]:
    """All 230 molecules of one fold's file, as arguments of `Graph`. The file's own split is not used.

    Nine features are the element. The other six are in units that differ a hundredfold, so they are standardised.
    """
    from scipy.io import loadmat
    from scipy.sparse import block_diag

    data = loadmat(io.BytesIO(content), simplify_cells=True)["multi1"]
    subsets = [data[name] for name in ("trainSet", "validationSet", "testSet")]
    x = np.concatenate([subset["nodeLabels"].T for subset in subsets])
    numeric = x[:, 9:]
    x[:, 9:] = (numeric - numeric.mean(axis=0)) / numeric.std(axis=0)
    targets = np.concatenate([subset["targets"] for subset in subsets])  # ±1 at each molecule's first atom, else 0
    is_first_atom = targets != 0
    return {
        "edge_index": np.stack(block_diag([subset["connMatrix"] for subset in subsets]).nonzero()),
        "x": x,
        "y": (targets[is_first_atom] > 0).astype(int),
        "graph_index": np.cumsum(is_first_atom) - 1,
        "class_names": ["not mutagenic", "mutagenic"],
    }
