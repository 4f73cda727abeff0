"""The waitlist, by a source's own ids and codes."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError as Refused
from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiExample, OpenApiResponse, extend_schema, extend_schema_view
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import as_serializer_error

from interventions.models import WaitlistEntry
from interventions.waitlist.entries import AlreadyWaiting, remove_entry, save_entry
from interventions.waitlist.serializers import (
    PRIORITIES,
    NewWaitlistEntrySerializer,
    WaitlistEntrySerializer,
    WaitlistQuery,
    WishesSerializer,
)
from scheduling.api import errors
from scheduling.api.access import SourceView
from scheduling.api.paging import ListView, lists
from scheduling.api.parsing import checked, json_of
from scheduling.models import ClinicCode, Provider, VisitType
from scheduling.models.api_keys import Scope

AS_HELD = (
    *("state", "duration_minutes", "waiting_since", "notice_hours"),
    *("earliest_time", "latest_time", "first_day", "last_day"),
)
EXAMPLE = {"patient_id": "P-1", "clinic": "North", "priority": "soon", "weekdays": [1, 2, 4]}
SENT_AS = {"instead_of": "instead_of_appointment_id"}
TWICE = {
    (409, errors.MEDIA_TYPE): OpenApiResponse(
        errors.ProblemSerializer, "They are already waiting for this visit type at this clinic."
    )
}


class WaitlistView(SourceView):
    scopes = {"GET": Scope.READ_WAITLIST, "POST": Scope.WRITE_WAITLIST}

    def rows(self, since: datetime | None) -> QuerySet[WaitlistEntry]:
        entries = WaitlistEntry.objects.filter(
            patient__source=self.key.source_id,
            patient__has_own_id=True,
            clinic__in=self.codes().values("clinic"),
        )
        return entries.select_related("patient", "provider", "visit_type", "instead_of")

    def codes(self) -> QuerySet[ClinicCode]:
        codes = ClinicCode.objects.filter(source=self.key.source_id)
        return codes if self.key.every_clinic else codes.filter(clinic__in=self.key.clinics.all())

    def entry(self, id: int) -> WaitlistEntry:
        if not (entry := self.rows(None).filter(pk=id).first()):
            raise NotFound("This key has no waitlist entry with that id.")
        return entry

    def shown(self, rows: Sequence[WaitlistEntry]) -> list[dict[str, Any]]:
        self.log_view("Waitlist", [entry.patient_id for entry in rows])
        codes = dict(self.codes().reverse().values_list("clinic", "code"))
        return [
            {
                "waitlist_id": entry.pk,
                "patient_id": entry.patient.external_id,
                "clinic": codes[entry.clinic_id],
                "instead_of_appointment_id": self._if_theirs(entry.instead_of, "external_id"),
                "provider": self._if_theirs(entry.provider, "code"),
                "visit_type": self._if_theirs(entry.visit_type, "code"),
                "priority": WaitlistEntry.Priority(entry.priority).name.lower(),
                "weekdays": [int(day) for day in entry.weekdays],
                **{name: getattr(entry, name) for name in AS_HELD},
            }
            for entry in rows
        ]

    def save(self, entry: WaitlistEntry, wishes: dict[str, Any]) -> dict[str, Any]:
        for name, value in wishes.items():
            setattr(entry, name, self._as_held(name, value))
        try:
            save_entry(entry, by=str(self.key))
        except AlreadyWaiting as refusal:
            raise errors.Conflict(refusal.message, "already_waiting") from None
        except Refused as refusal:
            faults = as_serializer_error(refusal)
            raise ValidationError({SENT_AS.get(k, k): v for k, v in faults.items()}) from None
        return self.shown([entry])[0]

    def _as_held(self, name: str, value: Any) -> Any:
        match name:
            case "provider" | "visit_type" if value:
                known: Any = (Provider if name == "provider" else VisitType).objects
                return _one(name, known.filter(source=self.key.source_id, code=value))
            case "priority":
                return PRIORITIES[value]
            case "weekdays":
                return "".join(map(str, sorted(set(value))))
        return value

    def _if_theirs(self, row: Any, name: str) -> str | None:
        return getattr(row, name) if row and row.source_id == self.key.source_id else None


@extend_schema_view(
    get=lists("list_waitlist", WaitlistEntrySerializer, WaitlistQuery, "Your patients' entries.")
)
class Entries(WaitlistView, ListView):
    query = WaitlistQuery

    @extend_schema(
        "add_to_waitlist",
        request=NewWaitlistEntrySerializer,
        responses={201: WaitlistEntrySerializer, **TWICE},
        examples=[OpenApiExample("For a new visit", EXAMPLE, request_only=True)],
    )
    def post(self, request: Request) -> Response:
        """Puts a patient on a clinic's waitlist, for a new visit or an earlier one."""
        sent = checked(NewWaitlistEntrySerializer, json_of(request))
        entry = WaitlistEntry(
            patient=_one(
                "patient_id", self.key.patients().filter(external_id=sent.pop("patient_id"))
            ),
            clinic=_one("clinic", self.codes().filter(code=sent.pop("clinic"))).clinic,
        )
        if id := sent.pop("instead_of_appointment_id", None):
            visits = self.key.appointments().filter(external_id=id, is_current=True)
            entry.instead_of = _one("instead_of_appointment_id", visits)
        return Response(self.save(entry, sent), 201)


class OneEntry(WaitlistView):
    @extend_schema("get_waitlist_entry", responses=WaitlistEntrySerializer)
    def get(self, request: Request, id: int) -> Response:
        """Returns one entry."""
        return Response(self.shown([self.entry(id)])[0])

    @extend_schema(
        "change_waitlist_entry",
        request=WishesSerializer,
        responses={200: WaitlistEntrySerializer, **TWICE},
        examples=[OpenApiExample("Now urgent", {"priority": "urgent"}, request_only=True)],
    )
    def post(self, request: Request, id: int) -> Response:
        """Changes what a waiting patient wants. They keep their place."""
        wishes = checked(WishesSerializer, json_of(request))
        return Response(self.save(self.entry(id), wishes))


class Remove(WaitlistView):
    @extend_schema("remove_from_waitlist", request=None, responses={204: None})
    def post(self, request: Request, id: int) -> Response:
        """Takes a patient off, and gives up any slot that they were offered or had accepted."""
        remove_entry(self.entry(id), by=str(self.key))
        return Response(status=204)


def _one(field: str, rows: QuerySet) -> Any:
    if not (row := rows.first()):
        raise ValidationError({field: "This key knows no such id or code."})
    return row
