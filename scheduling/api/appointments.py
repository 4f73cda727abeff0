"""Appointments and their outcomes."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from scheduling.api.access import SourceView
from scheduling.api.fields import narrows
from scheduling.api.paging import ListView, PageQuery, lists
from scheduling.api.sending import SendView, sends
from scheduling.api.serializers import (
    AppointmentSerializer,
    OutcomeSerializer,
    SentAppointmentSerializer,
)
from scheduling.bulk import Among
from scheduling.export import standard_rows
from scheduling.kinds import APPOINTMENTS
from scheduling.models import Appointment, Outcome
from scheduling.models.api_keys import Scope
from scheduling.statuses import BOOKED, Status

BOOKING = {
    "appointment_id": "A-1",
    "patient_id": "P-1",
    "clinic": "North",
    "start": "2027-03-11T10:00:00+00:00",
    "booked_at": "2027-02-01T09:30:00+00:00",
    "status": "booked",
}


class AppointmentQuery(PageQuery):
    appointment_id = narrows("external_id")
    patient_id = narrows("patient__external_id")
    status = serializers.ChoiceField(Status.values, required=False)
    first_day = serializers.DateField(source="day__gte", required=False)
    last_day = serializers.DateField(source="day__lte", required=False)


@extend_schema_view(
    get=lists(
        "list_appointments",
        AppointmentSerializer,
        AppointmentQuery,
        "The current slot of each of your appointments.",
    ),
    post=sends(
        "upsert_appointments",
        SentAppointmentSerializer,
        "Creates or updates appointments by your ids. A field that is absent is left alone.",
        BOOKING,
    ),
)
class Appointments(ListView, SendView):
    scopes = {"GET": Scope.READ_RECORDS, "POST": Scope.WRITE_RECORDS}
    kind, sent, query = APPOINTMENTS, SentAppointmentSerializer, AppointmentQuery
    read = AppointmentSerializer

    def rows(self, since: datetime | None) -> QuerySet:
        return self.key.appointments().filter(is_current=True).only("stored_at", "external_id")

    def shown(self, rows: Sequence[Appointment]) -> list[dict[str, Any]]:
        found = _as_held(self, Q(Among("pk", [row.pk for row in rows])), self.read().fields)
        return [found[row.external_id] for row in rows if row.external_id in found]


@extend_schema_view(
    get=lists(
        "list_outcomes",
        OutcomeSerializer,
        AppointmentQuery,
        "What became of your appointments. With `updated_since`, also those that are booked again.",
    ),
    post=sends(
        "record_outcomes",
        OutcomeSerializer,
        "Records or corrects what happened to appointments that you have already sent.",
        {"appointment_id": "A-1", "status": "cancelled", "changed_by": "patient"},
    ),
)
class Outcomes(Appointments):
    sent = read = OutcomeSerializer

    def rows(self, since: datetime | None) -> QuerySet:
        had_one = Q(Exists(Outcome.objects.filter(appointment=OuterRef("pk"))))
        withdrawn = had_one | Q(previous__isnull=False) if since else Q()
        return super().rows(since).filter(~Q(status=BOOKED) | withdrawn)


class OneAppointment(SourceView):
    scopes = {"GET": Scope.READ_RECORDS}

    @extend_schema("read_appointment", responses=AppointmentSerializer)
    def get(self, request: Request, appointment_id: str) -> Response:
        """The appointment's current slot, as we hold it."""
        wanted = Q(external_id=appointment_id, is_current=True)
        if not (found := _as_held(self, wanted, AppointmentSerializer().fields)):
            raise NotFound("There is no appointment with this id.")
        return Response(found[appointment_id])


def _as_held(view: SourceView, which: Q, names: Collection[str]) -> dict[str, dict[str, Any]]:
    visits = view.key.appointments().filter(which)
    rows = standard_rows(visits).select(*names).to_dicts()
    view.log_view("Appointments", list(visits.values_list("patient", flat=True)))
    return {row["appointment_id"]: row for row in rows}
