"""Read the Facebook page-page graph of Rozemberczki, Allen and Sarkar 2021."""

import io
import json
from typing import Any

import numpy as np

from gnnlab.data.features import encode_features


def read_facebook(files: dict[str, bytes]) -> dict[str, Any]:
    """Plain arrays from the three files, without self-loops. A feature is a word of the page's description."""
    import pandas as pd
    from scipy.sparse import csr_array

    edge_index = pd.read_csv(io.BytesIO(files["facebook_edges.csv"])).to_numpy().T
    pages = pd.read_csv(io.BytesIO(files["facebook_target.csv"]))
    words_by_page = json.loads(files["facebook.json"])
    rows, columns = np.array([(int(page), word) for page, words in words_by_page.items() for word in set(words)]).T
    y, class_names = pd.factorize(pages.sort_values("id").page_type, sort=True)
    x = csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(y), columns.max() + 1))
    return encode_features(x) | {
        "edge_index": edge_index[:, edge_index[0] != edge_index[1]],
        "y": y,
        "class_names": list(class_names),
    }
