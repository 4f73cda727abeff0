"""Claims and calls by a partner's callers, through the same functions as the callers' page."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from uuid import UUID, uuid5

from django.contrib.auth import get_user_model
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from interventions import calls, claims
from interventions.api.items import described, is_theirs, phones_by_person
from interventions.api.serializers import (
    CallerSerializer,
    CallSerializer,
    RecordedSerializer,
    WorkItemSerializer,
)
from interventions.cards import Card
from interventions.models import Intervention, WorkItem
from interventions.views.call_form import CallForm
from interventions.worklists import Entry, entry_for
from scheduling.api import errors
from scheduling.api.access import SourceView
from scheduling.api.parsing import checked, json_of
from scheduling.models import Patient
from scheduling.models.api_keys import Scope

# Under which a partner's id for a call becomes our key for it.
CALL_IDS = UUID("5b0c6f0e-6a1d-4c57-9d0b-7c1f3e8a2d64")
AS_SENT = ("result", "call_back_at", "note", "do_not_call_again")
REFUSED = {
    (409, errors.MEDIA_TYPE): OpenApiResponse(
        errors.ProblemSerializer, "Someone else has the patient, or no call is due any more."
    )
}


class CallerView(SourceView):
    scopes = {"POST": Scope.WRITE_CALLS}

    def entry(self, item: int) -> Entry:
        found = WorkItem.objects.select_related("run__team", "patient").filter(pk=item).first()
        # Undoing a merge can leave an item with its visits and another source's patient.
        is_ours = found and found.patient.records().filter(source=self.key.source_id).exists()
        if not found or not is_ours or not is_theirs(entry := entry_for(found), self.key):
            raise NotFound("This key has no work item with that id.")
        return entry

    def caller(self, name: str) -> User:
        """Claims and calls name a user. This one can't log in, and outlasts any one key."""
        users, names = get_user_model(), {"first_name": name, "last_name": f"({self.key.source})"}
        user, _ = users._default_manager.get_or_create(
            **{users.USERNAME_FIELD: f"{name} (API, source {self.key.source_id})"},
            defaults={"is_active": False, "password": make_password(None)}
            | {
                field.name: names[field.name] for field in users._meta.fields if field.name in names
            },
        )
        return user

    @contextmanager
    def refusals(self, item: WorkItem, caller: User) -> Iterator[None]:
        try:
            yield
        except claims.CannotCall as refusal:
            held = WorkItem.objects.being_called().filter(patient__in=item.patient.records())
            if held.exclude(claimed_by=caller).exists():
                # Our own wording names whoever it is.
                raise errors.Conflict("Someone else is calling this patient.", "claimed") from None
            raise errors.Conflict(str(refusal), "not_callable") from None


class Claim(CallerView):
    @extend_schema(
        "claim_work_item", request=CallerSerializer, responses={200: WorkItemSerializer, **REFUSED}
    )
    def post(self, request: Request, item: int) -> Response:
        """Checks that a call is still due, and keeps every other caller off for 15 minutes."""
        name = checked(CallerSerializer, json_of(request))["caller"]
        entry, caller = self.entry(item), self.caller(name)
        with self.refusals(entry.item, caller):
            claims.claim(entry.item, by=caller)
        entry.item.refresh_from_db()
        self.log_view("Work item", [entry.lead.appointment.patient_id])
        return Response(described([entry], self.key)[0])


class Release(CallerView):
    @extend_schema("release_work_item", request=CallerSerializer, responses={204: None})
    def post(self, request: Request, item: int) -> Response:
        """Gives up this caller's claim, if they have it, without recording a call."""
        name = checked(CallerSerializer, json_of(request))["caller"]
        claims.release(self.entry(item).item, by=self.caller(name))
        return Response(status=204)


class Interventions(CallerView):
    @extend_schema(
        "record_intervention",
        request=CallSerializer,
        responses={
            201: RecordedSerializer,
            200: OpenApiResponse(RecordedSerializer, "It had been recorded already."),
            **REFUSED,
        },
    )
    def post(self, request: Request) -> Response:
        """Records one attempt to call. A cancellation or move becomes a request to the clinic."""
        sent = checked(CallSerializer, json_of(request))
        entry = self.entry(sent["work_item"])
        key = uuid5(CALL_IDS, f"{self.key.source_id}:{sent['call_id']}")
        is_new = not Intervention.objects.filter(key=key).exists() and self.record(entry, sent, key)
        recorded = Intervention.objects.get(key=key)
        if not _says_the_same(recorded, sent):
            raise errors.Conflict("This call_id was used for a different call.", "call_id_reused")
        item = WorkItem.objects.get(pk=entry.item.pk)
        told = {"recorded_at": recorded.made_at, "is_done": item.state == WorkItem.State.DONE}
        told |= {"call_id": sent["call_id"], "work_item": item.pk, "retry_at": item.retry_at}
        return Response(told, 201 if is_new else 200)

    def record(self, entry: Entry, sent: dict[str, Any], key: UUID) -> bool:
        caller = self.caller(sent["caller"])
        form = CallForm(Card(entry.item.patient, caller, entry), _as_typed(sent, entry, key))
        phone = sent.get("phone") or self.first_phone(entry.item.patient)
        if not form.is_valid():
            raise ValidationError(
                [fault.messages[0] for some in form.errors.as_data().values() for fault in some]
            )
        try:
            with self.refusals(entry.item, caller):
                calls.record_call(entry.item, replace(form.call(), phone=phone), by=caller)
        except calls.AlreadyRecorded:
            return False
        return True

    def first_phone(self, patient: Patient) -> str:
        phones = phones_by_person([patient], self.key)[patient.person_id]
        return str(phones[0]["number"]) if phones else ""


def _as_typed(sent: dict[str, Any], entry: Entry, key: UUID) -> dict[str, Any]:
    """As the callers' form takes it, so that one set of rules says what a call may hold."""
    if sent.get("call_back_at") and sent["result"] != Intervention.Result.CALL_BACK:
        raise ValidationError({"call_back_at": "Give it only with the result call_back."})
    visits = {each.appointment.external_id: each.appointment.pk for each in entry.visits}
    if any(each["appointment_id"] not in visits for each in sent["answers"]):
        raise ValidationError({"answers": "Answer only for this work item's visits."})
    if len(_answers(sent)) < len(sent["answers"]):
        raise ValidationError({"answers": "Give one answer for each visit."})
    return {
        **{name: sent.get(name) for name in AS_SENT},
        **{f"visit_{visits[id]}": answer for id, answer in _answers(sent).items()},
        **{each["kind"]: each["help"] for each in sent["barriers"]},
        "key": key,
    }


def _answers(sent: dict[str, Any]) -> dict[str, str]:
    return {each["appointment_id"]: each["answer"] for each in sent["answers"]}


def _says_the_same(recorded: Intervention, sent: dict[str, Any]) -> bool:
    answers = dict(recorded.answers.values_list("appointment__external_id", "kind"))
    said = (recorded.item_id, recorded.result, answers)
    return said == (sent["work_item"], sent["result"], _answers(sent))
