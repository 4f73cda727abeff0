"""Lets visits with a predicted benefit share one list with those that have none."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from risk.regression import Vector

# The lowest hundredth of risks are strays from quiet days, and say little about their like.
LEVELS = (0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 1)


class Scale(BaseModel, frozen=True, allow_inf_nan=False):
    """Matches benefits to risks that stood as high among a team's randomised visits.

    Visits inside that range of risk so change places with each other, and never with one outside.
    """

    benefits: list[float]
    risks: list[float]

    @classmethod
    def of(cls, risk: Vector, benefit: Vector) -> Self:
        risks = np.quantile(risk, LEVELS)
        # From the least to the most that a benefit can be, so that no two are pressed into a tie.
        benefits = np.array([-1, *np.quantile(benefit, LEVELS[1:-1]), 1])
        is_kept = (np.diff(risks, prepend=-1) > 0) & (np.diff(benefits, prepend=-2) > 0)
        is_kept &= risks < risks[-1]
        is_kept[-1] = True
        return cls(benefits=benefits[is_kept].tolist(), risks=risks[is_kept].tolist())

    @property
    def lowest(self) -> float:
        return self.risks[0]

    @property
    def highest(self) -> float:
        return self.risks[-1]

    def rank(self, benefit: Vector) -> Vector:
        return np.asarray(np.interp(benefit, self.benefits, self.risks))
