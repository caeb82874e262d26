"""Small recipes, some with injected faults, in a module that worker processes can import.

Run as a script, it starts `reproduce --jobs 2` in the current directory, on runs that never finish.
"""

import os
import signal
import sys
import threading
from dataclasses import replace
from pathlib import Path

from gnnlab import cli, load
from gnnlab.experiments import jobs
from gnnlab.experiments.papers import PAPERS, Paper, Size
from gnnlab.experiments.recipes import Recipe, Split
from gnnlab.models import GCN

TINY = Recipe("tiny", "karate", split=Split.RANDOM, run_count=3, model=GCN, fit_options={"epochs": 2}, paper=12.5)


def kill_worker_after_first_run(run_index):
    if run_index > 0:
        os.kill(os.getpid(), signal.SIGKILL)
    return load("karate")


def block_forever(run_index):
    os.write(sys.stdout.fileno(), b"started\n")
    threading.Event().wait()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job inherits SIG_IGN
    jobs.get_cache_directory = Path.cwd
    table = [replace(TINY, run_count=count, make_graph=block_forever) for count in range(1, 9)]
    PAPERS["gcn"] = Paper("A paper", 1, {Size.DEFAULT: {"A table": table}})
    sys.exit(cli.main(["reproduce", "gcn", "--jobs", "2"]))
