"""The study's design: how the rows came about."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from featrank._data.covariates import Covariate


@dataclass(frozen=True, eq=False)
class Design:
    groups: np.ndarray | None = None  # a number a row
    covariates: tuple[Covariate, ...] = ()
    counts: bool | None = None  # whether the cells are sequencing counts, if the user said
    depth: Covariate | None = None  # of shallow counts, which no scaling makes comparable
    positive: bool = False  # the user named a class, and it is now the last

    @property
    def plain(self) -> bool:
        """Whether the rows are independent, with nothing to take out."""
        return self.groups is None and not self.covariates and self.depth is None

    def on_rows(self, rows: np.ndarray) -> Design:
        return replace(
            self,
            groups=None if self.groups is None else np.unique(self.groups[rows], False, True)[1],
            covariates=tuple(covariate.on_rows(rows) for covariate in self.covariates),
            depth=None if self.depth is None else self.depth.on_rows(rows),
        )
