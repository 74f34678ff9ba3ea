"""Padded batches of token ids, and grouping by length to minimise the padding."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch

TOKENS_PER_ENCODING_BATCH = 8000


class PaddedBatch(NamedTuple):
    """Rows of `ids` with their `lengths`. Right padding cannot affect a left-to-right network."""

    ids: torch.Tensor
    lengths: torch.Tensor

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[int]], device: str | torch.device) -> PaddedBatch:
        """Return `rows` padded with zeros, on `device`."""
        tensors = [torch.tensor(row, dtype=torch.long) for row in rows]
        ids = torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True)
        return cls(ids.to(device), torch.tensor([len(row) for row in rows], device=device))

    @property
    def _positions(self) -> torch.Tensor:
        return torch.arange(self.ids.shape[1], device=self.ids.device)

    @property
    def mask(self) -> torch.Tensor:
        """True for tokens and False for padding."""
        return self._positions < self.lengths[:, None]

    @property
    def reversed_positions(self) -> torch.Tensor:
        """The position of each token after its row is reversed."""
        return (self.lengths[:, None] - 1 - self._positions).clamp(min=0)

    def reverse_rows(self) -> PaddedBatch:
        """Return the batch with each row reversed, and still padded on the right."""
        return PaddedBatch(self.ids.gather(1, self.reversed_positions), self.lengths)

    def shift_right(self, start_id: int) -> torch.Tensor:
        """Return `ids` shifted right by one position, with `start_id` in column 0."""
        return torch.nn.functional.pad(self.ids[:, :-1], (1, 0), value=start_id)

    def select_last_states(self, states: torch.Tensor) -> torch.Tensor:
        """Return the item of `states` (rows, positions, width) at each row's last token."""
        return states[torch.arange(len(states), device=states.device), self.lengths - 1]


def group_by_length(
    lengths: Sequence[int],
    max_tokens: int = TOKENS_PER_ENCODING_BATCH,
    row_counts: Sequence[int] = (),
) -> Iterator[list[int]]:
    """Yield batches of indices into `lengths`, shortest first, of up to `max_tokens` when padded.

    Item i takes `row_counts[i]` rows of a batch, by default 1.
    """
    batch: list[int] = []
    batch_rows = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        item_rows = row_counts[index] if row_counts else 1
        if batch and (batch_rows + item_rows) * lengths[index] > max_tokens:
            yield batch
            batch, batch_rows = [], 0
        batch.append(index)
        batch_rows += item_rows
    if batch:
        yield batch
