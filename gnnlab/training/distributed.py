"""Divide `fit`'s batches among the processes that `torchrun` starts (notebook 10)."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
import torch.distributed as dist
from torch import nn

from gnnlab.graph import Graph
from gnnlab.sampling import Batches


def join_process_group() -> bool:
    """Return whether this process is one of several. Under `torchrun` the first call joins them, and selects a GPU."""
    if not dist.is_available():
        return False
    if dist.is_torchelastic_launched() and not dist.is_initialized():
        gpu_count = torch.cuda.device_count()
        if gpu_count:
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % gpu_count)
        dist.init_process_group(choose_backend(gpu_count, int(os.environ["LOCAL_WORLD_SIZE"])))
    return dist.is_initialized() and dist.get_world_size() > 1


def choose_backend(gpu_count: int, local_rank_count: int) -> str:
    """NCCL refuses two ranks on one GPU. Gloo accepts them, and passes their gradients through the CPU."""
    if gpu_count >= local_rank_count and dist.is_nccl_available():
        return "cpu:gloo,cuda:nccl"
    return "gloo"


def broadcast_object(value: Any, source_rank: int = 0) -> Any:
    """One rank's value, on all ranks."""
    values = [value]
    dist.broadcast_object_list(values, source_rank)
    return values[0]


def gather_objects(value: Any) -> list[Any]:
    """Every rank's value, on all ranks."""
    values = [None] * dist.get_world_size()
    dist.all_gather_object(values, value)
    return values


@contextmanager
def share_seed() -> Iterator[None]:
    """Inside this block, all ranks draw the same random numbers on the CPU."""
    seed = broadcast_object(int(torch.randint(2**62, (), device="cpu")))
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


class DistributedContext:
    """The ranks that train one model. `model` averages the gradients of those that still have a batch."""

    def __init__(self, model: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        self.model = nn.parallel.DistributedDataParallel(model, find_unused_parameters=True)
        self.optimizer = optimizer
        self.rank = dist.get_rank()
        self.world_size = dist.get_world_size()
        self.step_count = 0

    def shard_batches(self, batches: Iterable[Graph]) -> Iterable[Graph]:
        """This rank's batches. All ranks shuffle alike, and each then builds only its own."""
        with share_seed():
            if isinstance(batches, Batches):
                return map(batches.build_batch, batches.plan_epoch()[self.rank :: self.world_size])
            return [batch for index, batch in enumerate(batches) if index % self.world_size == self.rank]

    @contextmanager
    def synchronize_epoch(self) -> Iterator[None]:
        """A rank that runs out of batches waits, and then receives the weights and optimiser state that it missed."""
        self.step_count = 0
        with (
            self.optimizer.register_step_post_hook(self._count_step),
            self.model.join(divide_by_initial_world_size=False),
        ):
            yield
        step_counts = gather_objects(self.step_count)
        if min(step_counts) < max(step_counts):
            last_rank = step_counts.index(max(step_counts))
            self.optimizer.load_state_dict(broadcast_object(self.optimizer.state_dict(), last_rank))

    def _count_step(self, *_: object) -> None:
        self.step_count += 1
