from django.utils import timezone
from drf_spectacular.utils import OpenApiExample, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from risk.api.telling import RiskSerializer, tell
from risk.what_if import score_bookings
from scheduling.api.fields import of_columns
from scheduling.api.parsing import checked, json_of
from scheduling.api.slots import SlotView, slot_at
from scheduling.columns import COLUMNS
from scheduling.models import Provider, VisitType
from scheduling.models.api_keys import Scope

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


class WhatIf(SlotView):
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
        clinic = self.clinic_code(asked["clinic"]).clinic
        patient = self.key.patients().filter(external_id=asked.pop("patient_id", None)).first()
        booking = asked | {
            **slot_at(asked["start"], clinic.timezone, now),
            "clinic": clinic.pk,
            "patient": patient and patient.pk,
            "provider": self.as_spelled(Provider, asked.get("provider")),
            "visit_type": self.as_spelled(VisitType, asked.get("visit_type")),
        }
        (told,) = tell(score_bookings([booking], now), [patient])
        self.log_view("What-if score", [patient.pk] if patient else [])
        return Response({**told, "patient_is_known": patient is not None})
