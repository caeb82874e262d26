"""A pool of worker processes that reports a dead worker, and never outlives the main process."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial

import torch

type MapFunction = Callable[[Callable, Iterable], Iterator]  # like `map`, but results may come in any order


class WorkerError(RuntimeError):
    """A worker process ended before it returned its result."""


@contextmanager
def start_workers(process_count: int) -> Iterator[MapFunction]:
    """Yield a `map` that runs in `process_count` processes. Any exception in the block terminates them."""
    if process_count == 1:
        yield map
        return
    other_children = set(multiprocessing.active_children())
    with ProcessPoolExecutor(process_count, multiprocessing.get_context("spawn"), _initialize_worker) as executor:
        try:
            yield partial(_map_unordered, executor)
        except BrokenProcessPool:  # the executor terminates the other workers
            raise WorkerError(
                "A worker process died, perhaps because the system ran out of memory. A lower --jobs needs less."
            ) from None
        except BaseException:  # otherwise the executor would wait for every submitted task
            for worker in set(multiprocessing.active_children()) - other_children:
                worker.terminate()
            raise


def _map_unordered(executor: ProcessPoolExecutor, function: Callable, arguments: Iterable) -> Iterator:
    futures = [executor.submit(function, argument) for argument in arguments]
    for future in as_completed(futures):
        yield future.result()


def _initialize_worker() -> None:
    torch.set_num_threads(1)  # on small models, one thread in each process is faster than many threads in one
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process handles Ctrl-C
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """Exit when the main process does, since it cannot terminate its workers if it is killed."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
