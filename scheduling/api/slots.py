"""Reads times that are not booked yet, in the source's own codes."""

from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

from django.utils import timezone
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from scheduling.api.access import SourceView
from scheduling.api.fields import Strict, of_columns
from scheduling.clock import local_date
from scheduling.columns import COLUMNS, LONGEST_TEXT
from scheduling.models import Clinic, ClinicCode, Provider, VisitType

FURTHEST_AHEAD = timedelta(days=2 * 365)
MOST_SLOTS = 1000
ABOUT_SLOT = ("start", "provider", "visit_type", "duration_minutes")
_Time: Any = of_columns("Time", (each for each in COLUMNS if each.name in ABOUT_SLOT), ["start"])


class SlotSerializer(_Time):
    slot_id = serializers.CharField(max_length=LONGEST_TEXT, help_text="Your own id for it.")


class SlotsSerializer(Strict):
    clinic = serializers.CharField(max_length=LONGEST_TEXT)
    slots = serializers.ListField(child=SlotSerializer(), max_length=MOST_SLOTS)

    def to_internal_value(self, data: Any) -> Any:
        # A list's length is otherwise checked only after each of its items.
        slots = data.get("slots") if isinstance(data, dict) else None
        if isinstance(slots, list) and len(slots) > MOST_SLOTS:
            raise ValidationError({"slots": [f"Send at most {MOST_SLOTS:,}."]})
        return super().to_internal_value(data)

    def validate_slots(self, slots: list[dict]) -> list[dict]:
        if len({slot["slot_id"] for slot in slots}) < len(slots):
            raise ValidationError("Give each slot its own slot_id.")
        return slots


class SlotView(SourceView):
    def read_slots(self, slots: list[dict], clinic: Clinic) -> list[dict[str, Any]]:
        """Each with its local `day`, its `start` as an instant, and its codes as we hold them."""
        as_spelled, now = cache(self.as_spelled), timezone.now()
        read = []
        for position, slot in enumerate(slots):
            try:
                when = slot_at(slot["start"], clinic.timezone, now)
            except ValidationError as error:
                raise ValidationError({f"slots.{position}": error.detail}) from None
            codes = {"provider": Provider, "visit_type": VisitType}
            spelled = {name: as_spelled(model, slot.get(name)) for name, model in codes.items()}
            read.append(slot | when | spelled)
        return read

    def clinic_code(self, code: str) -> ClinicCode:
        known: ClinicCode | None = self.coded(ClinicCode, code)
        if not known or not self.key.allows_clinic(known.clinic_id):
            raise ValidationError({"clinic": "This key has no clinic with that code."})
        return known

    def as_spelled(self, model: Any, code: str | None) -> str | None:
        """As the model learned it."""
        return known.code if code and (known := self.coded(model, code)) else code

    def coded(self, model: Any, code: str) -> Any:
        theirs = model.objects.filter(source=self.key.source_id)
        return theirs.filter(code=code).first() or theirs.filter(code__iexact=code).first()


def slot_at(written: str, zone: str, now: datetime) -> dict[str, Any]:
    day, start = _day_and_start(written, ZoneInfo(zone))
    today = local_date(now, zone)
    if not today <= day <= today + FURTHEST_AHEAD:
        raise ValidationError({"start": f"Give a day in the next {FURTHEST_AHEAD.days} days."})
    return {"day": day, "start": start}


def _day_and_start(written: str, zone: ZoneInfo) -> tuple[date, datetime | None]:
    with suppress(ValueError):
        return date.fromisoformat(written), None
    with suppress(ValueError, OverflowError):
        start = datetime.fromisoformat(written)
        local = start.astimezone(zone) if start.tzinfo else start.replace(tzinfo=zone)
        return local.date(), local.astimezone(UTC)
    raise ValidationError({"start": "Write it like 2027-03-09T14:30, or as a date."})
