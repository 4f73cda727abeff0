"""FHIR over HTTP: resources in, and an OperationOutcome back."""

from collections.abc import Callable, Iterable
from typing import Any

from django.db import transaction
from rest_framework.exceptions import MethodNotAllowed, NotFound
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from scheduling.api.errors import as_problem
from scheduling.api.parsing import body_of, within_limit
from scheduling.fhir import answers
from scheduling.fhir.documents import Entry, entries_in, entries_of
from scheduling.fhir.elements import text
from scheduling.fhir.receiving import RESOURCES, receive
from scheduling.ingest import Refused
from scheduling.messages.texts import as_text, parse_json
from scheduling.messages.views import MessageView
from scheduling.models import Batch


class FhirRenderer(JSONRenderer):
    media_type = answers.MEDIA_TYPE


class SpeaksFhir:
    schema: Any = None
    renderer_classes: Any = [FhirRenderer]

    def get_exception_handler(self) -> Callable:
        def as_outcome(error: Exception, context: dict) -> Response | None:
            if response := as_problem(error, context):
                response.data, response.content_type = answers.refusal(response.data), None
            return response

        return as_outcome


class Receiver(SpeaksFhir, MessageView):
    channel = Batch.Channel.FHIR

    def document(self) -> str:
        if (content := as_text(body_of(self.request))).lstrip().startswith("<"):
            raise Refused("This is XML. Send FHIR as JSON.")
        return content

    def take(self, entries: list[Entry]) -> answers.Verdicts:
        return list(zip(entries, receive(entries, self.sender()), strict=True))

    def answer(self, entries: Iterable[Entry]) -> Response:
        verdicts = self.take(within_limit(entries))
        return Response(answers.outcome_of(verdicts), answers.status_of(verdicts))


class Anything(Receiver):
    """A Bundle of any type, a single resource, or NDJSON."""

    def post(self, request: Request) -> Response:
        entries = within_limit(entries_in(self.document()))
        match entries[0].bundle_type if entries else None:
            case "batch":
                return Response(answers.response_bundle("batch", self.take(entries)))
            case "transaction":
                return self.all_or_nothing(entries)
        return self.answer(entries)

    @transaction.atomic
    def all_or_nothing(self, entries: list[Entry]) -> Response:
        verdicts = self.take(entries)
        failed = [(entry, list(filter(answers.has_failed, some))) for entry, some in verdicts]
        if not any(records for _, records in failed):
            return Response(answers.response_bundle("transaction", verdicts))
        transaction.set_rollback(True)
        return Response(answers.outcome_of(failed), 422)


class OneResource(Receiver):
    def post(self, request: Request, type: str, id: str = "") -> Response:
        if type not in (*RESOURCES, "Bundle"):
            raise NotFound(f"Only these are accepted: {', '.join(RESOURCES)} and Bundle.")
        document = parse_json(self.document())
        if text(document, "resourceType") != type:
            raise Refused(f"The address is for {type}, and the resource is not one.")
        if id and text(document, "id") not in (None, id):
            raise Refused("The resource's id is not the one in the address.")
        return self.answer(entries_of(document, target=f"{type}/{id}"))

    def put(self, request: Request, type: str, id: str = "") -> Response:
        return self.post(request, type, id)

    def delete(self, request: Request, type: str, id: str = "") -> Response:
        if type != "Appointment" or not id:
            raise MethodNotAllowed("DELETE", "Only an Appointment can be deleted, by its id.")
        return self.answer([Entry({}, "", target=f"{type}/{id}", is_deletion=True)])
