"""The pass that all Relief methods make: distances, then neighbours, then their differences."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from featrank import _budgets as budgets
from featrank._kernels.relief.dense import transpose
from featrank._kernels.relief.neighbours import Pairs, Panel, shut_out
from featrank._parallel import Runner, check_interrupt
from featrank.methods._relief.space import Distances, Space, in_sequence, new_panel

_NOTHING = 1e-14  # a score this small is what rounding leaves of zero


@dataclass(frozen=True)
class Strip:
    """Some targets with their distances to all rows."""

    panel: Panel
    room: Pairs

    def pairs(self, choose: Callable[..., float], *arguments: Any) -> tuple[Pairs, float]:
        """What a kernel of `neighbours` chooses, and the weight of the targets it counts."""
        counted = choose(self.panel, *arguments, self.room)
        starts, rows, shares = self.room
        return Pairs(starts.copy(), rows[: starts[-1]].copy(), shares[: starts[-1]].copy()), counted


class NeighbourRule(Protocol):
    """How a method chooses and weighs neighbours under each of some labellings of the rows."""

    def lists(self, strip: Strip) -> Iterator[tuple[Pairs, float]]:
        """Lists of pairs, each with the total that its sums are a share of."""

    def scores(self, sums: np.ndarray, totals: np.ndarray) -> np.ndarray:
        """(labellings, columns), from each list's sums and total over all targets."""


def search(
    space: Space, targets: np.ndarray, groups: np.ndarray, rule: NeighbourRule
) -> np.ndarray:
    """The scores under `rule`. `groups` has a number for each row of the space, or is empty."""
    strips = [targets[i : i + space.strip] for i in range(0, len(targets), space.strip)]
    numbers = range(len(strips))
    # Threads take strips, unless there are more runs of columns to share.
    outer = space.runner if len(strips) >= len(space.tasks) else Runner(1, space.runner.progress)
    halves = None
    fits = 0 < mirror_bytes(space.n_rows) <= space.runner.memory.room / 4
    if space.mirrors and fits and len(targets) == space.n_rows:
        halves = list(in_sequence(outer, _upper_half, strips, space))
    parts = in_sequence(outer, _sum_strip, numbers, space, strips, halves, groups, rule)
    sums, totals = next(parts)
    for more_sums, more_totals in parts:
        sums += more_sums
        totals += more_totals
    scores = rule.scores(sums, totals)
    return np.where(np.abs(scores) < _NOTHING, 0.0, scores)


def mirror_bytes(n_rows: int) -> int:
    """The most that is held of the distances."""
    return 4 * n_rows**2 if n_rows <= budgets.MIRRORED_ROWS else 0


def _upper_half(space: Space, targets: np.ndarray) -> Distances:
    return space.distances(targets, upper=True)


def _mirrored(halves: Sequence[Distances], strips: Sequence[np.ndarray], number: int) -> Distances:
    """A strip's whole panel, from its own upper half and those of the strips before it."""
    first, count, n_rows = strips[number][0], len(strips[number]), strips[-1][-1] + 1
    panel = new_panel(count, n_rows)
    for half, earlier in zip(halves[:number], strips, strict=False):
        transpose(half.panel, strips[number] - earlier[0], panel, earlier[0], len(earlier))
    own = halves[number].panel
    panel[:count, first:n_rows] = own[:count, : n_rows - first]
    below = np.tri(count, dtype=np.bool_)
    np.copyto(panel[:count, first : first + count], own[:count, :count].T, where=below)
    return Distances(panel, halves[number].noise)


def _sum_strip(
    space: Space,
    strips: Sequence[np.ndarray],
    halves: Sequence[Distances] | None,
    groups: np.ndarray,
    rule: NeighbourRule,
    number: int,
) -> tuple[np.ndarray, np.ndarray]:
    targets = strips[number]
    panel, noise = _mirrored(halves, strips, number) if halves else space.distances(targets)
    shut_out(panel, targets, space.n_rows, groups)
    most = len(targets) * space.n_rows + 1  # memory that is never written costs nothing
    room = Pairs(np.empty(len(targets) + 1, np.int64), np.empty(most, np.uint32), np.empty(most))
    waiting: list[Pairs] = []
    sums, totals, n_waiting = [], [], 0
    for pairs, total in rule.lists(Strip(Panel(panel, targets, 4 * noise**0.5), room)):
        check_interrupt()
        if n_waiting > budgets.WAITING_PAIRS:
            sums.append(space.differences(targets, waiting))
            waiting, n_waiting = [], 0
        totals.append(total)
        waiting.append(pairs)
        n_waiting += len(pairs.rows) + space.n_columns
    sums.append(space.differences(targets, waiting))
    return np.vstack(sums), np.array(totals)
