"""A benefit model with all that is known about it."""

from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from risk.features import by_topic
from risk.uplift.comparison import Comparison, Estimate, judge, qini_curves
from risk.uplift.groups import Shift, shifts
from risk.uplift.learner import Uplift
from risk.uplift.scale import Scale
from risk.uplift.trials import Trial

# With fewer randomised visits of its own, a team would be going by other teams' patients.
FEWEST_OF_A_TEAM = 400


class TeamPart(BaseModel, frozen=True):
    """What one team gave to the study, and so how far the model reaches there."""

    visits_by_clinic: dict[int, int]
    scale: Scale
    over_risk: Estimate


class Study(BaseModel, frozen=True):
    # Exactly as it was judged. Learning from the held-out half too would make it an untried one.
    uplift: Uplift
    patients_learned_from: int
    patients_held_out: int
    comparison: Comparison
    curves: dict[str, list[tuple[float, float]]]
    # By topic, how far it moves a typical visit's benefit.
    influences: dict[str, float]
    shifts: dict[str, list[Shift]]
    teams: dict[int, TeamPart]

    @classmethod
    def of(cls, trial: Trial) -> Self:
        """Each visit also needs its `team` and `clinic`. Its groups are reported, never learned."""
        learning, held_out = trial.halves()
        uplift = Uplift.fit(learning)
        judged = judge(uplift, learning, held_out)
        topics = by_topic(uplift.influences(learning))
        visits = trial.visits.with_columns(
            benefit=uplift.benefit(trial.visits["risk"], trial.features)
        )
        return cls(
            uplift=uplift,
            patients_learned_from=learning.visits["person"].n_unique(),
            patients_held_out=held_out.visits["person"].n_unique(),
            comparison=Comparison.of(judged),
            curves=qini_curves(judged),
            influences={name: np.abs(moves).mean() for name, moves in topics.items()},
            shifts=shifts(judged),
            teams={
                team: _part(visits.filter(team=team), judged.filter(team=team))
                for team in judged["team"].unique().sort()
            },
        )

    def visits_of(self, team: int, clinics: list[int]) -> int:
        """How many the team had randomised at these clinics."""
        counts = self.teams[team].visits_by_clinic if team in self.teams else {}
        return sum(counts.get(clinic, 0) for clinic in clinics)

    def rank(self, team: int, visits: pl.DataFrame, features: pl.DataFrame) -> pl.DataFrame:
        """Adds `benefit` and `benefit_rank`, which are null where the trial says nothing."""
        part = self.teams[team]
        benefit = self.uplift.benefit(visits["risk"], features)
        was_tried = pl.col("clinic").is_in(list(part.visits_by_clinic)) & pl.col("risk").is_between(
            part.scale.lowest, part.scale.highest
        )
        return visits.with_columns(
            benefit=pl.when(was_tried).then(pl.Series(benefit)),
            benefit_rank=pl.when(was_tried).then(pl.Series(part.scale.rank(benefit))),
        )


def _part(visits: pl.DataFrame, judged: pl.DataFrame) -> TeamPart:
    return TeamPart(
        visits_by_clinic=dict(visits["clinic"].value_counts().sort("clinic").iter_rows()),
        scale=Scale.of(visits["risk"].to_numpy(), visits["benefit"].to_numpy()),
        over_risk=Comparison.of(judged).over_risk,
    )
