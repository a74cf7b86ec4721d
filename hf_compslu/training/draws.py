"""The stream of training examples, as a function of the seed, the epoch and the position alone.

The sampler hands out draw numbers that already hold the epoch. So workers, other processes and a resumed run all make
the same example of the same draw, with no state to pass to them.
"""

from collections.abc import Iterator
from functools import lru_cache
from random import Random
from typing import Any

from torch.utils.data import Dataset, Sampler
from transformers import TrainerCallback, TrainerState

from hf_compslu.training.objective import Objective


@lru_cache(2)
def _shuffled(rows: int, seed: int, epoch: int) -> list[int]:
    return Random(f"order {seed} {epoch}").sample(range(rows), rows)


def epoch_length(rows: int, draws_per_step: int) -> int:
    """The rows, rounded up to whole steps: a short last batch would give its utterances more weight."""
    return -(-rows // draws_per_step) * draws_per_step


class Draws(Dataset):
    def __init__(self, objective: Objective, seed: int, draws_per_step: int, steps: int) -> None:
        self.objective = objective
        self.seed = seed
        self.rows = len(objective.utterances)
        self.length = epoch_length(self.rows, draws_per_step)
        self.total = draws_per_step * steps

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, draw: int) -> Any:
        epoch, position = divmod(draw, self.length)
        row = _shuffled(self.rows, self.seed, epoch)[position % self.rows]
        return self.objective.example(row, Random(f"draw {self.seed} {draw}"), draw / self.total)


class DrawSampler(Sampler[int], TrainerCallback):
    """Learns the epoch as a callback, because `set_epoch` is skipped under DDP and after a resume in mid-epoch."""

    def __init__(self) -> None:
        self.length = 0
        self.epoch = 0

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.epoch * self.length, (self.epoch + 1) * self.length))

    def on_epoch_begin(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        self.epoch = int(state.epoch or 0)
