"""Time `read_graph` beside `pandas.read_csv`, and `import gnnlab` beside `import torch`. Print Markdown tables.

Each call runs in a process of its own, and its memory is what it adds to that process's peak.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

import gnnlab
from benchmarks.measurement import get_peak_gigabytes, measure_seconds, print_table_header, print_table_row

FILE_KINDS = ("numbers", "text ids and weights", "1,000 nodes")
EDGE_COUNTS = (500_000, 5_000_000)
READERS = (gnnlab.read_graph, partial(pd.read_csv, dtype=str))


def measure_reader(reader: Callable[[Path], object], path: Path) -> tuple[float, float]:
    """Return the CPU seconds and megabytes of `reader(path)`."""
    initial_gigabytes = get_peak_gigabytes()
    start_time = time.process_time()
    reader(path)
    seconds = time.process_time() - start_time
    return seconds, 1000 * (get_peak_gigabytes() - initial_gigabytes)


def write_edge_table(path: Path, kind: str, edge_count: int) -> None:
    rng = np.random.default_rng(0)
    node_count = 1000 if kind == "1,000 nodes" else edge_count // 10
    table = pd.DataFrame(rng.integers(node_count, size=(edge_count, 2)), columns=["source", "target"])
    if kind == "text ids and weights":
        table = "user-" + table.astype(str)
        table["weight"] = rng.random(edge_count).round(4)
    table.to_csv(path, index=False)


def measure_import(module: str) -> float:
    """Return the median seconds of five imports of `module`, each in a new interpreter."""
    command = [sys.executable, "-c", f"import {module}"]
    return statistics.median(measure_seconds(subprocess.check_call, command) for _ in range(5))


def main() -> None:
    print_table_header("File", "Edges", "`read_graph`", "`read_csv`, as text", "Ratio")
    with tempfile.TemporaryDirectory() as directory, get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        path = Path(directory) / "edges.csv"
        for kind in FILE_KINDS:
            for edge_count in EDGE_COUNTS:
                pool.apply(write_edge_table, (path, kind, edge_count))
                measurements = [pool.apply(measure_reader, (reader, path)) for reader in READERS]
                cells = [f"{seconds:.2f} s, {megabytes:,.0f} MB" for seconds, megabytes in measurements]
                ratio = measurements[0][0] / measurements[1][0]
                print_table_row(kind, f"{edge_count:,}", *cells, f"**{ratio:.1f}×**")
    gnnlab_seconds = measure_import("gnnlab")
    torch_seconds = measure_import("torch")
    print(f"\n`import gnnlab` takes {gnnlab_seconds:.2f} s, and `import torch` {torch_seconds:.2f} s.")


if __name__ == "__main__":
    main()
