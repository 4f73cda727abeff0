"""Changes the defaults, and if asked the teams and clinics that were following them."""

from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Model
from django.utils.text import capfirst

from interventions.models import ClinicRules, Defaults, Team
from interventions.models.settings import CallingSettings, TeamSettings
from interventions.setup.fields import PercentField
from interventions.teams import adopt_new_clinics
from scheduling import audit
from scheduling.models import Clinic
from scheduling.models.clinics import ClinicSettings


@dataclass
class Spread:
    teams: set[int] = field(default_factory=set)
    clinics: set[int] = field(default_factory=set)
    # Those whose own settings contradict a new value, each with the reason.
    left_alone: list[tuple[Model, str]] = field(default_factory=list)


@transaction.atomic
def change_defaults(new: Defaults, *, spread: bool, by: str) -> Spread:
    # Clinics imported before this change start with the defaults as they were.
    adopt_new_clinics()
    old = Defaults.objects.select_for_update().get()
    new.save()
    reached = Spread()
    if not spread:
        return reached
    holders: list[tuple[Any, Any, set[int], str]] = [
        (TeamSettings, Team.objects.all(), reached.teams, "pk"),
        (CallingSettings, ClinicRules.objects.all(), reached.clinics, "clinic_id"),
        (ClinicSettings, Clinic.objects.all(), reached.clinics, "pk"),
    ]
    for kind, rows, changed, id_field in holders:
        before, after = old.of(kind), new.of(kind)
        changes = {name: (was, after[name]) for name, was in before.items() if was != after[name]}
        for holder in rows.select_for_update(no_key=True).order_by("pk") if changes else ():
            try:
                if _follow(holder, changes, by):
                    changed.add(getattr(holder, id_field))
            except ValidationError as error:
                reached.left_alone.append((holder, " ".join(error.messages)))
    return reached


def _follow(holder: Model, changes: dict[str, tuple[Any, Any]], by: str) -> bool:
    followed = {name: pair for name, pair in changes.items() if getattr(holder, name) == pair[0]}
    if not followed:
        return False
    for name, (_old, value) in followed.items():
        setattr(holder, name, value)
    holder.validate_constraints()
    holder.save(update_fields=followed)
    what = f"{capfirst(holder._meta.verbose_name)} {holder}, following the defaults"
    shown = {n: (_as_typed(n, old), _as_typed(n, new)) for n, (old, new) in followed.items()}
    audit.record(audit.Action.CHANGED, what, by=by, subject=holder, changes=shown)
    return True


def _as_typed(name: str, value: Any) -> Any:
    """So that a History page has a threshold in per cent, however it was changed."""
    return PercentField().prepare_value(value) if name.endswith("_threshold") else value
