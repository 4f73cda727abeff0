"""Fits a benefit model and compares it with risk, once there is enough new data to."""

from typing import Any

import polars as pl
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from interventions.benefit.loading import Randomised, load_randomised
from interventions.models import BenefitModel
from interventions.models.benefit import checksum_of
from risk.uplift.study import Study
from risk.uplift.verdict import GROWTH, Need, needs, wins
from scheduling import audit
from scheduling.jobs import Background, JobFailed
from scheduling.models import Job


class CannotFit(Exception):
    """The message is for whoever asked."""


def needs_of(randomised: Randomised) -> list[Need]:
    """Asking again about much the same visits would only be another throw of the dice."""
    wanted = needs(randomised.visits)
    if (last := randomised.last_model) and last.study:
        newer = randomised.visits.filter(pl.col("day") > last.last_day)
        wanted.append(Need("new_visits", len(newer), round(GROWTH * last.visits)))
    return wanted


def name_of(need: Need) -> str:
    return {
        "patients": _("Randomised patients"),
        "smaller_arm": _("Patients in the smaller arm"),
        "misses": _("Missed visits"),
        "new_visits": _("Visits since the last comparison"),
    }[need.name]


def fit_benefit_model(*, by: str) -> BenefitModel:
    """Switches no team."""
    randomised = load_randomised()
    if unmet := [need for need in needs_of(randomised) if not need.is_met]:
        short = (f"{name_of(need)}: {need.has:,}/{need.needs:,}." for need in unmet)
        raise CannotFit(" ".join([_("There is too little randomised data."), *short]))
    return store(Study.of(randomised.as_trial()), randomised, by=by)


@Background
def fit_in_background(job: Job) -> dict[str, Any]:
    try:
        return {"model": fit_benefit_model(by=job.started_by).pk}
    except CannotFit as refusal:
        raise JobFailed(str(refusal)) from None


@transaction.atomic
def store(study: Study, randomised: Randomised, *, by: str) -> BenefitModel:
    look = randomised.last_model.look + 1 if randomised.last_model else 1
    stored = study.model_dump_json()
    model = BenefitModel(
        policy=randomised.policy,
        look=look,
        has_won=wins(study.comparison, look),
        visits=len(randomised.visits),
        last_day=randomised.visits.select(pl.max("day")).item(),
        had_risk_model=randomised.has_risk_model,
        stored_study=stored,
        checksum=checksum_of(stored),
        fitted_by=by,
    )
    try:
        model.save()
    except IntegrityError:
        raise CannotFit(_("Someone else has just made this comparison.")) from None
    model.pilots.set(randomised.visits["pilot"].unique().to_list())
    # The comparison shows what calls do, which is an interim look at any pilot still running.
    for pilot in model.pilots.filter(ended_at=None):
        pilot.looks.get_or_create(day=timezone.localdate())
    audit.record(audit.Action.ADDED, str(model), by=by, subject=model)
    return model
