"""Trains and stores a model, and takes one out of use."""

from dataclasses import replace
from datetime import date, datetime
from typing import Any

import polars as pl
from django.db import transaction
from django.utils import timezone

from risk.drift import risks_night_by_night
from risk.evidence.capacity import Capacity
from risk.evidence.influence import ablation, importance
from risk.evidence.stability import usual_values
from risk.evidence.summary import summarise
from risk.history import History
from risk.labels import Policy
from risk.learning.building import Build, Champion, TooLittleData, build_model
from risk.learning.examples import Horizons, training_examples, upcoming_features
from risk.loading import load_everything
from risk.models import PolicyChoice, RiskModel, Training
from scheduling.clock import first_instant
from scheduling.models import Clinic
from scheduling.places import default_zone

Status = RiskModel.Status


def train(
    training: Training,
    horizons: Horizons,
    capacity: Capacity,
    controls: pl.DataFrame,
    as_of: date | None = None,
) -> Training:
    """Learns from what was known before `as_of` began, or else from all that is known now."""
    cutoff = start_of(as_of) if as_of else timezone.now()
    policy = PolicyChoice.in_force()
    try:
        history = load_everything(policy).with_controls(controls)
        examples = training_examples(history, cutoff, horizons)
        build = build_model(examples, _champion(policy, cutoff), upcoming_features(history, cutoff))
        evidence = _evidence(history, build, capacity)
    except TooLittleData as shortfall:
        return _finish(training, note=str(shortfall))
    except Exception as error:
        # Only the kind of error: its text could quote patient data.
        _finish(training, note=f"Failed with {type(error).__name__}. See the server's log.")
        raise
    failed = [check.about for check in build.checks if not check.passed]
    with transaction.atomic():
        model = RiskModel.objects.create(
            status=Status.REFUSED if failed else Status.APPROVED,
            kind=build.about["kind"],
            policy=policy.key,
            data_until=cutoff,
            last_day=build.as_champion.last_day,
            stored_predictor=build.predictor.model_dump_json(),
            evidence=evidence,
        )
        return _finish(training, model, f"Refused. {'. '.join(failed)}." if failed else "")


def roll_back(model: RiskModel, *, by: str) -> None:
    """The model before it scores from the next run on. Scores already made stay as they are."""
    approved = RiskModel.objects.filter(pk=model.pk, status=Status.APPROVED)
    approved.update(status=Status.WITHDRAWN, withdrawn_at=timezone.now(), withdrawn_by=by)


def reinstate(model: RiskModel) -> None:
    withdrawn = RiskModel.objects.filter(pk=model.pk, status=Status.WITHDRAWN)
    withdrawn.update(status=Status.APPROVED, withdrawn_at=None, withdrawn_by="")


def start_of(day: date) -> datetime:
    """When the day first began at any clinic, so that every team's replay can use the model."""
    zones = set(Clinic.objects.values_list("timezone", flat=True)) or {default_zone()}
    return min(first_instant(day, zone) for zone in zones)


def _champion(policy: Policy, cutoff: datetime) -> Champion | None:
    """A model of another policy predicts something else, so it is no rival."""
    model = RiskModel.objects.in_use_at(cutoff)
    return (
        Champion(model.predictor, model.last_day) if model and model.policy == policy.key else None
    )


def _evidence(history: History, build: Build, capacity: Capacity) -> dict[str, Any]:
    later = build.held_back
    risk = risks_night_by_night(history, later.visits, build.trial.log_odds(later.features))
    scored = replace(later, visits=later.visits.with_columns(risk=pl.Series(risk)))
    return {
        **build.about,
        "figures": summarise(scored, capacity, history.clinic_names),
        "importance": importance(build),
        "ablation": ablation(build),
        "usual_values": usual_values(later.features_with_listed, build.about["inputs"]),
    }


def _finish(training: Training, model: RiskModel | None = None, note: str = "") -> Training:
    training.model, training.note, training.finished_at = model, note, timezone.now()
    training.save()
    return training
