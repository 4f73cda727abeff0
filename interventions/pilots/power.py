"""How many patients a pilot needs, and what a smaller one could show."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Any

ALPHA, POWER = 0.05, 0.8
# The misses left with a call: the median of three trials of targeted calls, and the largest alone.
USUAL_RATIO, MODEST_RATIO = 0.61, 0.78


@dataclass(frozen=True)
class Plan:
    """A two-sided comparison of two miss rates, with one visit from each patient."""

    uncalled_rate: float
    called_rate: float
    one_control_in: int
    patients_a_week: float
    weeks: float
    most_patients: int | None = None

    @cached_property
    def controls_needed(self) -> int:
        size = _statsmodels().samplesize_proportions_2indep_onetail(
            power=POWER, **self._comparison(self.called_rate)
        )
        return ceil(float(size))

    @property
    def called_needed(self) -> int:
        return self.controls_needed * (self.one_control_in - 1)

    @property
    def needed(self) -> int:
        return self.controls_needed + self.called_needed

    @property
    def weeks_needed(self) -> int:
        return ceil(self.needed / self.patients_a_week)

    @property
    def expected(self) -> int:
        in_time = int(self.patients_a_week * self.weeks)
        return min(in_time, self.most_patients or in_time)

    @property
    def is_too_small(self) -> bool:
        return self.expected < self.needed

    @property
    def is_capped_too_low(self) -> bool:
        return bool(self.most_patients and self.most_patients < self.needed)

    @cached_property
    def modest(self) -> "Plan":
        """The same pilot, if calls do less than is hoped."""
        return replace(self, called_rate=self.uncalled_rate * MODEST_RATIO)

    @property
    def power(self) -> float:
        return self._power_for(self.called_rate)

    @property
    def detectable_rate(self) -> float | None:
        """The highest miss rate with calls that it could tell apart, if any."""
        from scipy.optimize import brentq

        if self._power_for(0) < POWER:
            return None
        return float(brentq(lambda rate: self._power_for(rate) - POWER, 0, self.uncalled_rate))

    def _power_for(self, called_rate: float) -> float:
        if not (controls := self.expected / self.one_control_in):
            return 0
        comparison = self._comparison(called_rate)
        return float(_statsmodels().power_proportions_2indep(nobs1=controls, **comparison).power)

    def _comparison(self, called_rate: float) -> dict[str, float]:
        return {
            "diff": self.uncalled_rate - called_rate,
            "prop2": called_rate,
            "ratio": self.one_control_in - 1,
            "alpha": ALPHA,
        }


def _statsmodels() -> Any:
    # It takes a second to import, which no other page or command should pay.
    from statsmodels.stats import proportion

    return proportion
