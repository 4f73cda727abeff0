"""Reads the pilots' visits that a benefit model may learn from and be judged on."""

from dataclasses import dataclass

import polars as pl
from django.utils import timezone
from django.utils.translation import gettext as _

from interventions.benefit.switching import has_risk_model
from interventions.models import BenefitModel, Enrolment, Participant
from interventions.pilots.results.loading import load_enrolled
from interventions.pilots.results.outcomes import IS_DUE, IS_UNKNOWN, MISSED, with_endings
from interventions.reports.counting import GROUPS, in_patient_groups
from interventions.reports.loading import load_patients
from risk.models import PolicyChoice, Score
from risk.reasons import stored_features
from risk.uplift.trials import Trial
from scheduling.bulk import Among

SCORES_AT_A_TIME = 5000


@dataclass(frozen=True)
class Randomised:
    policy: str
    has_risk_model: bool
    last_model: BenefitModel | None
    # In order of `score`.
    visits: pl.DataFrame
    # How many other visits there were, by the reason in words.
    left_out: dict[str, int]

    def as_trial(self) -> Trial:
        scores = Score.objects.only("features").order_by("pk")
        features = (
            stored_features(list(scores.filter(Among("pk", some["score"]))))
            for some in self.visits.iter_slices(SCORES_AT_A_TIME)
        )
        groups = in_patient_groups(self.visits, load_patients(self.visits)).select(*GROUPS)
        return Trial(self.visits.with_columns(groups), pl.concat(features, how="diagonal_relaxed"))


def load_randomised() -> Randomised:
    """By intention to treat: a visit counts in its arm, and an early cancellation is no miss."""
    policy, is_modelled = PolicyChoice.in_force(), has_risk_model()
    enrolled = load_enrolled(Enrolment.objects.all(), policy)
    visits = with_endings(enrolled, timezone.now()).filter(IS_DUE)
    visits = visits.with_columns(why_not=_why_not(policy.key, is_modelled))
    usable = visits.filter(pl.col("why_not").is_null()).select(
        *("pilot", "round", "team", "clinic", "person", "day", "score", "risk"),
        *("patient", "day_end", "age"),
        chance=1 - 1 / pl.col("one_control_in"),
        called=pl.col("arm") == Participant.Arm.CALL.value,
        missed=MISSED,
    )
    left_out = visits["why_not"].drop_nulls().value_counts().sort("why_not")
    last_model = BenefitModel.latest_under(policy.key)
    return Randomised(
        policy.key, is_modelled, last_model, usable.sort("score"), dict(left_out.iter_rows())
    )


def _why_not(policy: str, is_modelled: bool) -> pl.Expr:
    other_risks = pl.col("model").is_not_null() != is_modelled
    # By then the arm has shaped the patient's history, and whether they are enrolled again at all.
    is_later = pl.col("enrolled_at") > pl.min("randomised_at").over("pilot", "person")
    reasons = {
        _("their pilot counted misses another way"): pl.col("policy") != policy,
        _("their risk was not worked out as it is now"): other_risks,
        _("they were enrolled after their patient already had an arm"): is_later,
        _("their patient's merged records are in both arms"): (
            pl.n_unique("arm").over("pilot", "person") > 1
        ),
        _("no outcome is recorded"): IS_UNKNOWN,
    }
    return pl.coalesce(pl.when(case).then(pl.lit(why)) for why, case in reasons.items())
