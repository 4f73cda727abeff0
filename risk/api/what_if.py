from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.utils import timezone
from drf_spectacular.utils import OpenApiExample, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from risk.api.telling import RiskSerializer, tell
from risk.what_if import score_booking
from scheduling.api.access import SourceView
from scheduling.api.fields import of_columns
from scheduling.api.parsing import checked, json_of
from scheduling.clock import local_date
from scheduling.columns import COLUMNS
from scheduling.models import Clinic, ClinicCode, Provider, VisitType
from scheduling.models.api_keys import Scope

FURTHEST_AHEAD = timedelta(days=2 * 365)
ASKED = (
    *("patient_id", "clinic", "start", "provider", "visit_type", "duration_minutes"),
    *("booked_via", "first_visit", "video", "age", "copay", "distance_km"),
)
BookingSerializer = of_columns(
    "Booking", (column for column in COLUMNS if column.name in ASKED), ("clinic", "start")
)
EXAMPLE = {"patient_id": "P-1", "clinic": "North", "start": "2027-03-18T09:00"}


class WhatIfSerializer(RiskSerializer):
    patient_is_known = serializers.BooleanField(help_text="If not, they were scored as new.")


class WhatIf(SourceView):
    scopes = {"POST": Scope.READ_SCORES}

    @extend_schema(
        "score_what_if",
        request=BookingSerializer,
        responses=WhatIfSerializer,
        examples=[OpenApiExample("A slot to offer", EXAMPLE, request_only=True)],
    )
    def post(self, request: Request) -> Response:
        """The risk of a booking, were it made now at a clinic that we hold. It is not stored."""
        asked, now = checked(BookingSerializer, json_of(request)), timezone.now()
        clinic = self.clinic(asked["clinic"])
        patient = self.key.patients().filter(external_id=asked.pop("patient_id", None)).first()
        booking = asked | {
            **_slot(asked["start"], clinic.timezone, now),
            "clinic": clinic.pk,
            "patient": patient and patient.pk,
            "provider": self.as_spelled(Provider, asked.get("provider")),
            "visit_type": self.as_spelled(VisitType, asked.get("visit_type")),
            "booked_at": now,
            "booked_on": local_date(now, clinic.timezone),
        }
        (told,) = tell([score_booking(booking, now)], [patient])
        self.log_view("What-if score", [patient.pk] if patient else [])
        return Response({**told, "patient_is_known": patient is not None})

    def clinic(self, code: str) -> Clinic:
        known = self.coded(ClinicCode, code)
        if not known or not self.key.allows_clinic(known.clinic_id):
            raise ValidationError({"clinic": "This key has no clinic with that code."})
        clinic: Clinic = known.clinic
        return clinic

    def as_spelled(self, model: Any, code: str | None) -> str | None:
        """As the model learned it."""
        return known.code if code and (known := self.coded(model, code)) else code

    def coded(self, model: Any, code: str) -> Any:
        theirs = model.objects.filter(source=self.key.source_id)
        return theirs.filter(code=code).first() or theirs.filter(code__iexact=code).first()


def _slot(written: str, zone: str, now: datetime) -> dict[str, Any]:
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
