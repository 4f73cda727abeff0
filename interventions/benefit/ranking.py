"""How one night's outreach queue is ranked. The day's revisions keep to the night's choice."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

import polars as pl

from interventions.benefit.switching import obstacle_to
from interventions.models import BenefitModel, Run, Team

BENEFIT = ["benefit", "benefit_rank"]


@dataclass(frozen=True)
class Ranking:
    team: int
    # None for ranking by risk.
    model: BenefitModel | None = None
    # What kept the team from the benefit model that it had chosen.
    obstacle: str = ""

    @classmethod
    def at(cls, moment: datetime, team: Team) -> Self:
        chosen = BenefitModel.objects.filter(teams=team, fitted_at__lte=moment).first()
        if chosen and (obstacle := obstacle_to(chosen, team)):
            return cls(team.pk, obstacle=obstacle)
        return cls(team.pk, chosen)

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(run.team_id, run.benefit_model)

    def apply(self, visits: pl.DataFrame, features: pl.DataFrame) -> pl.DataFrame:
        """Adds `benefit` and `benefit_rank`. Where they are null, a visit ranks by its risk."""
        if self.model and self.model.study:
            return self.model.study.rank(self.team, visits, features)
        return visits.with_columns(pl.lit(None, pl.Float64).alias(name) for name in BENEFIT)
