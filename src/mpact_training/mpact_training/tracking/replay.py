"""The latest steps of every robot, to be read back in windows."""

import torch
from torch import Tensor


class Replay:
    """A ring of named columns, each (steps, robots, ...)."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._columns: dict[str, Tensor] = {}
        self.added = 0

    def add(self, **row: Tensor) -> None:
        """One step; each value has a row for each robot."""
        for name, value in row.items():
            if name not in self._columns:
                self._columns[name] = value.new_empty(self._capacity, *value.shape)
            self._columns[name][self.added % self._capacity] = value
        self.added += 1

    def draw(self, count: int, length: int) -> tuple[Tensor, Tensor]:
        """The steps (length, count) and the robots (count,) of windows chosen at random."""
        column = next(iter(self._columns.values()))
        oldest = max(self.added - self._capacity, 0)
        first = torch.randint(oldest, self.added - length + 1, (count,), device=column.device)
        steps = first + torch.arange(length, device=column.device)[:, None]
        return steps, torch.randint_like(first, column.shape[1])

    def read(self, name: str, steps: Tensor, robots: Tensor) -> Tensor:
        """A column's values at these steps of these robots."""
        column = self._columns[name]
        rows = steps % self._capacity * column.shape[1] + robots
        found = column.flatten(0, 1).index_select(0, rows.flatten())
        return found.view(*rows.shape, *column.shape[2:])
