"""One process, or one of the several that `torchrun` started."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, distributed

from mpact_core.errors import SetupError, require_choice


@dataclass(frozen=True)
class Ranks:
    """This process's device, and its place among the processes of a run."""

    device: torch.device
    rank: int = 0
    count: int = 1

    @property
    def leads(self) -> bool:
        """Whether this is the rank that writes files and shows progress."""
        return self.rank == 0

    def average(self, tensors: Sequence[Tensor]) -> None:
        """Replace each tensor by its mean over the ranks, in one exchange."""
        if self.count == 1:
            return
        flat = torch.cat([tensor.flatten() for tensor in tensors]) / self.count
        distributed.all_reduce(flat)
        for tensor, mean in zip(tensors, flat.split([t.numel() for t in tensors]), strict=True):
            tensor.copy_(mean.view_as(tensor))

    def copy_from_leader(self, tensors: Iterable[Tensor]) -> None:
        """Overwrite each tensor with the leader's."""
        if self.count > 1:
            for tensor in tensors:
                distributed.broadcast(tensor, src=0)

    def leaders(self, value: object) -> object:
        """The leader's value, on every rank."""
        box = [value]
        if self.count > 1:
            distributed.broadcast_object_list(box, src=0)
        return box[0]


@contextmanager
def joined_ranks(device: str = "auto", threads: int | None = None) -> Iterator[Ranks]:
    """Choose this process's device, and meet the other ranks if there are any."""
    require_choice("device", device, ("auto", "cpu", "cuda"))
    if threads:
        torch.set_num_threads(threads)
    chosen = torch.device("cpu")
    if device == "cuda" or (device == "auto" and torch.cuda.is_available()):
        chosen = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        if chosen.index >= torch.cuda.device_count():
            raise SetupError(
                f"torch sees no GPU number {chosen.index}; install a CUDA build of torch, "
                "start no more ranks than there are GPUs, or pass --device cpu"
            )
        torch.cuda.set_device(chosen)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Ranks(chosen)
        return
    distributed.init_process_group("nccl" if chosen.type == "cuda" else "gloo")
    try:
        yield Ranks(chosen, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
