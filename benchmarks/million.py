"""Train the three scalable methods on a million nodes and on a tenth of that, and print a Markdown table.

Each run is a separate process, whose peak memory includes graph generation, set-up, validation and inference.
"""

import sys
import time
from multiprocessing import get_context
from typing import NamedTuple

import torch

from benchmarks.measurement import get_peak_gigabytes, print_table_header, print_table_row, time_epochs
from gnnlab.data import generators
from gnnlab.experiments.scaling import METHODS

EPOCHS = 3


class Measurement(NamedTuple):
    setup_seconds: float
    epoch_seconds: float  # of the fastest epoch, with its validation
    peak_gigabytes: float
    test_accuracy: float


def measure_method(name: str, node_count: int) -> Measurement:
    torch.manual_seed(0)
    graph = generators.large(node_count)
    start_time = time.perf_counter()
    model, graph, batches = METHODS[name](graph)
    setup_seconds = time.perf_counter() - start_time
    epoch_seconds, test_accuracy = time_epochs(model, graph, epochs=EPOCHS, batches=batches)
    return Measurement(setup_seconds, min(epoch_seconds), get_peak_gigabytes(), test_accuracy)


def main() -> None:
    print_table_header("Method", "Nodes", "Set-up", "An epoch", "Peak memory", "Accuracy")
    for name in sys.argv[1:] or ("GraphSAGE", "Cluster-GCN", "SGC"):
        previous = None
        for node_count in (100_000, 1_000_000):
            with get_context("spawn").Pool(1) as pool:
                result = pool.apply(measure_method, (name, node_count))
            epoch_cell = f"{result.epoch_seconds:.3f} s"
            if previous is not None:
                epoch_cell += f", **{result.epoch_seconds / previous.epoch_seconds:.1f}×**"
            print_table_row(
                name,
                f"{node_count:,}",
                f"{result.setup_seconds:.1f} s",
                epoch_cell,
                f"{result.peak_gigabytes:.2f} GB",
                f"{result.test_accuracy:.1%}",
            )
            previous = result


if __name__ == "__main__":
    main()
