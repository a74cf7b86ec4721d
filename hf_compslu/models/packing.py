"""Several short utterances in one row, so that the encoder does no work on padding."""

from bisect import bisect_left, insort
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor


def _place(lengths: list[int], width: int) -> tuple[list[int], int]:
    """Best-fit decreasing: each utterance's first cell in a flattened grid of this width, and the number of rows."""
    starts = [0] * len(lengths)
    rooms: list[tuple[int, int]] = []  # (free cells, row), sorted
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        best = bisect_left(rooms, (lengths[index], 0))
        free, row = rooms.pop(best) if best < len(rooms) else (width, len(rooms))
        starts[index] = (row + 1) * width - free
        insort(rooms, (free - lengths[index], row))
    return starts, len(rooms)


@dataclass(frozen=True)
class Packing:
    """A map between a padded batch (batch, tokens) and its packed form (rows, width)."""

    cells: Tensor  # (batch, tokens): the packed cell of each token
    sources: Tensor  # (rows, width): the padded cell of each token
    owners: Tensor  # (rows, width): the utterance of each token, or -1
    positions: Tensor  # (rows, width): each token's position in its utterance

    @classmethod
    def plan(cls, attention_mask: Tensor, width_step: int = 1) -> Self:
        """Rows as wide as the longest utterance, rounded up to a multiple of `width_step`."""
        real = attention_mask.bool()
        lengths = real.sum(1).tolist()
        width = -(-max(lengths) // width_step) * width_step
        starts, rows = _place(lengths, width)
        positions = real.cumsum(1) - 1
        cells = (positions + positions.new_tensor(starts)[:, None]) * real
        padded = real.flatten().nonzero().squeeze(1)
        packed = cells.flatten()[padded]

        def grid(values: Tensor, fill: int) -> Tensor:
            return values.new_full((rows * width,), fill).index_copy_(0, packed, values).view(rows, width)

        return cls(cells, grid(padded, 0), grid(padded // real.size(1), -1), grid(positions.flatten()[padded], 0))

    def pack(self, padded: Tensor) -> Tensor:
        """(batch, tokens, ...) to (rows, width, ...)."""
        return _take(padded, self.sources)

    def pack_pairs(self, padded: Tensor) -> Tensor:
        """(batch, tokens, tokens) to (rows, width, width). What stands between two utterances has no meaning."""
        return self.pack(padded).gather(2, self.positions[:, None].expand(-1, self.positions.size(1), -1))

    def unpack(self, packed: Tensor) -> Tensor:
        """(rows, width, ...) to (batch, tokens, ...). What stands at padding has no meaning."""
        return _take(packed, self.cells)

    def mask(self, dtype: torch.dtype) -> Tensor:
        """(rows, 1, width, width), additive because eager attention misreads a boolean mask."""
        apart = self.owners[:, None, :, None] != self.owners[:, None, None, :]
        return apart.to(dtype) * (torch.finfo(dtype).min / 2)


def _take(source: Tensor, cells: Tensor) -> Tensor:
    return source.flatten(0, 1).index_select(0, cells.flatten()).unflatten(0, cells.shape)
