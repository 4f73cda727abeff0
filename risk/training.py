from datetime import date, datetime

from django.db import transaction
from django.utils import timezone

from risk.examples import Horizons, training_examples
from risk.loading import load_everything
from risk.models import PolicyChoice, RiskModel, Training
from risk.selection import TooLittleData, select_model
from scheduling.clock import first_instant
from scheduling.models import Clinic
from scheduling.places import default_zone


def train(training: Training, horizons: Horizons, as_of: date | None = None) -> Training:
    """Learns from what was known before `as_of` began, or else from all that is known now."""
    cutoff = start_of(as_of) if as_of else timezone.now()
    policy = PolicyChoice.in_force()
    try:
        selection = select_model(training_examples(load_everything(policy), cutoff, horizons))
    except TooLittleData as shortfall:
        return _finish(training, note=str(shortfall))
    except Exception as error:
        # Only the kind of error: its text could quote patient data.
        _finish(training, note=f"Failed with {type(error).__name__}. See the server's log.")
        raise
    with transaction.atomic():
        model = RiskModel.objects.create(
            kind=selection.predictor.estimator.kind,
            policy=policy.key,
            data_until=cutoff,
            stored_predictor=selection.predictor.model_dump_json(),
            evidence=selection.evidence,
        )
        return _finish(training, model=model)


def start_of(day: date) -> datetime:
    """When the day first began at any clinic, so that every team's replay can use the model."""
    zones = set(Clinic.objects.values_list("timezone", flat=True)) or {default_zone()}
    return min(first_instant(day, zone) for zone in zones)


def _finish(training: Training, model: RiskModel | None = None, note: str = "") -> Training:
    training.model, training.note, training.finished_at = model, note, timezone.now()
    training.save()
    return training
