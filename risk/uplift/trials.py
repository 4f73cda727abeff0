"""Randomised visits, and their one division into a part to learn from and a part to judge by."""

from dataclasses import dataclass
from hashlib import sha256

import numpy as np
import polars as pl

from risk.regression import Vector


@dataclass(frozen=True)
class Trial:
    """Each visit has its `person`, the `round` in which it competed for a call, its `risk`, its
    `chance` of falling in the call arm, whether it was `called` (by arm) and if it was `missed`.
    """

    visits: pl.DataFrame
    features: pl.DataFrame

    def __len__(self) -> int:
        return len(self.visits)

    def column(self, name: str) -> Vector:
        return np.asarray(self.visits[name].to_numpy(), np.float64)

    def where(self, condition: pl.Expr | pl.Series) -> "Trial":
        kept = self.visits.select(condition).to_series()
        return Trial(self.visits.filter(kept), self.features.filter(kept))

    def lots(self, purpose: str, among: int) -> pl.Series:
        """A number below `among` for each patient. No seed and no later visit can change it."""
        digests = (sha256(f"{purpose}:{one}".encode()).digest() for one in self.visits["person"])
        return pl.Series([int.from_bytes(each[:4]) % among for each in digests], dtype=pl.Int64)

    def halves(self) -> tuple["Trial", "Trial"]:
        """To learn from, and held out."""
        lots = self.lots("half", 2)
        return self.where(lots == 0), self.where(lots == 1)
