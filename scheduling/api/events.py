"""Engagement events."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema_view
from rest_framework import serializers

from scheduling.api.fields import narrows
from scheduling.api.paging import ListView, PageQuery, lists
from scheduling.api.sending import SendView, sends
from scheduling.api.serializers import EventSerializer
from scheduling.kinds import ENGAGEMENT, EVENTS
from scheduling.models import EngagementEvent
from scheduling.models.api_keys import Scope


class EventQuery(PageQuery):
    patient_id = narrows("patient__external_id")
    appointment_id = narrows("appointment__external_id")
    event = serializers.ChoiceField(EVENTS, source="kind", required=False)


@extend_schema_view(
    get=lists(
        "list_events",
        EventSerializer,
        EventQuery,
        "Contacts with your patients, including the confirmations that callers took.",
    ),
    post=sends(
        "record_events",
        EventSerializer,
        "Records contacts with patients. One that we hold already is not added again.",
        {"appointment_id": "A-1", "event": "reminder_sent", "occurred_at": "2026-12-01T09:00:00Z"},
    ),
)
class Events(ListView, SendView):
    scopes = {"GET": Scope.READ_RECORDS, "POST": Scope.WRITE_RECORDS}
    kind, sent, query = ENGAGEMENT, EventSerializer, EventQuery

    def rows(self, since: datetime | None) -> QuerySet:
        events = EngagementEvent.objects.filter(
            self.key.allowed("appointment__") | Q(appointment=None),
            kind__in=EVENTS,
            patient__source=self.key.source_id,
        )
        if not self.key.every_clinic:
            events = events.filter(~Q(appointment=None) | Q(patient__in=self.key.patients()))
        return events.select_related("patient", "appointment")

    def newly_allowed(self, visits: QuerySet) -> Q:
        return Q(patient__in=visits.values("patient"))

    def shown(self, rows: Sequence[EngagementEvent]) -> list[dict[str, Any]]:
        self.log_view("Engagement events", [event.patient_id for event in rows])
        return [
            {
                "patient_id": event.patient.external_id if event.patient.has_own_id else None,
                "appointment_id": event.appointment and event.appointment.external_id,
                "event": event.kind,
                "occurred_at": event.occurred_at,
            }
            for event in rows
        ]
