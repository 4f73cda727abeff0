"""Whether calling the model's picks prevents more misses than calling the simple rule's."""

from dataclasses import dataclass
from typing import Any, Self

import polars as pl
from django.utils.translation import gettext_lazy as _

from interventions.pilots.results.intervals import LEVEL, Comparison, Estimate, weighted_sum
from interventions.pilots.results.outcomes import MISSED

BY_MODEL, BY_RULE = pl.col("by_model"), pl.col("by_rule")


@dataclass(frozen=True)
class Contest:
    """Misses by arm, among the patients that both picked and that only one did."""

    both: Comparison
    model_only: Comparison
    rule_only: Comparison

    @classmethod
    def of(cls, firsts: pl.DataFrame) -> Self:
        picks = BY_MODEL & BY_RULE, BY_MODEL & ~BY_RULE, ~BY_MODEL & BY_RULE
        return cls(*(Comparison.of(firsts.filter(picked), MISSED) for picked in picks))

    @property
    def patients(self) -> dict[str, int]:
        return {name: arms.call.visits + arms.control.visits for name, arms in vars(self).items()}

    def table(self) -> list[tuple[Any, Comparison]]:
        return [
            (_("Missed, picked by both"), self.both),
            (_("Missed, picked by the model alone"), self.model_only),
            (_("Missed, picked by the rule alone"), self.rule_only),
        ]

    @property
    def by_model(self) -> Estimate | None:
        """Misses prevented for each patient put on the list."""
        return self._prevented(1, 0)

    @property
    def by_rule(self) -> Estimate | None:
        return self._prevented(0, 1)

    def lead(self, level: float = LEVEL) -> Estimate | None:
        """The model's less the rule's.

        The patients they share are one term with a weight near zero. Taking the two estimates as
        independent would count those patients' noise twice where it cancels.
        """
        differ = self.patients["model_only"] or self.patients["rule_only"]
        return self._prevented(1, -1, level) if differ else None

    def _prevented(self, model: int, rule: int, level: float = LEVEL) -> Estimate | None:
        both, model_only, rule_only = self.patients.values()
        if (model and not both + model_only) or (rule and not both + rule_only):
            return None
        per_model, per_rule = model / (both + model_only or 1), rule / (both + rule_only or 1)
        parts = [
            (both * (per_model + per_rule), self.both),
            (model_only * per_model, self.model_only),
            (rule_only * per_rule, self.rule_only),
        ]
        terms = [term for w, arms in parts for term in ((w, arms.control), (-w, arms.call))]
        return weighted_sum(terms, level)
