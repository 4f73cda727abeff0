"""Tells administrators of a stored model that can no longer be read."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from django.db.models import Q

from risk.models import Alert, RiskModel
from risk.models.trained import DamagedModel, read_predictor
from risk.monitoring.findings import Finding

CHECK = "Stored models"
# Even if it is replaced at once: whatever damaged it may have damaged more.
DAMAGE_COUNTS_FOR = timedelta(days=1)


def check_stored_models(now: datetime) -> Iterator[Finding]:
    if model := RiskModel.objects.in_use_at(now):
        # This process may have read it while it was whole.
        with suppress(DamagedModel):
            read_predictor(model.pk)
    if damaged := _worth_an_alert(now):
        in_use = RiskModel.objects.in_use_at(now) or "The smoothed miss rate"
        message = (
            f"Damaged in the database: {', '.join(map(str, damaged))}. {in_use} is in use. "
            "A replacement needs no action, but have the database and its disks checked."
        )
        yield Finding(CHECK, message, False)
    elif model:
        yield Finding(CHECK, f"{model} is as it was stored.", True)


def damage_is_untold(now: datetime) -> bool:
    is_told = Alert.objects.filter(check_name=CHECK, cleared_at=None).exists()
    return not is_told and bool(_worth_an_alert(now))


def _worth_an_alert(now: datetime) -> list[RiskModel]:
    matters = Q(damaged_at__gt=now - DAMAGE_COUNTS_FOR) | Q(pk__in=RiskModel.objects.missed())
    return list(RiskModel.objects.filter(matters).only("pk").order_by("pk"))
