"""When there is enough to compare the rankings, and when ranking by benefit has won."""

from dataclasses import dataclass

import polars as pl

from risk.uplift.comparison import Comparison

FEWEST_PATIENTS, FEWEST_IN_AN_ARM, FEWEST_MISSES = 2000, 400, 200
# The chance of a false win, over all the comparisons that will ever be made.
DOUBT = 0.05
# How much new data another comparison needs, as a share of what the last one had.
GROWTH = 0.5


@dataclass(frozen=True)
class Need:
    name: str
    has: int
    needs: int

    @property
    def is_met(self) -> bool:
        return self.has >= self.needs


def needs(visits: pl.DataFrame) -> list[Need]:
    """None of these says how the arms differ, so waiting for a good moment gains nothing."""
    arms = (visits.filter(called=arm)["person"].n_unique() for arm in (True, False))
    return [
        Need("patients", visits["person"].n_unique(), FEWEST_PATIENTS),
        Need("smaller_arm", min(arms), FEWEST_IN_AN_ARM),
        Need("misses", int(visits["missed"].sum()), FEWEST_MISSES),
    ]


def doubt_allowed(look: int) -> float:
    """Half of it for the first comparison, a sixth for the second, a twelfth for the third."""
    return DOUBT / (look * (look + 1))


def wins(comparison: Comparison, look: int) -> bool:
    """Beating risk is no use where a call does no good, or a lottery would do better."""
    return (
        comparison.over_risk.at_least(doubt_allowed(look)) > 1e-9
        and comparison.over_random.value > 0
        and comparison.prevented["benefit"].value > 0
    )
