"""FHIR over HTTP: resources in, and an OperationOutcome back."""

from collections.abc import Callable
from typing import Any

from django.db import transaction
from rest_framework.exceptions import NotFound, ParseError
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import exception_handler

from scheduling.api.parsing import MOST_RECORDS, TooLarge
from scheduling.fhir import answers
from scheduling.fhir.documents import Entry, entries_in, entries_of, parse_json
from scheduling.fhir.elements import text
from scheduling.fhir.receiving import RESOURCES, receive
from scheduling.ingest import Refused
from scheduling.messages.texts import as_text
from scheduling.messages.views import MessageView
from scheduling.models import Batch

ISSUE_CODES = {401: "login", 403: "forbidden", 404: "not-found", 413: "too-long", 429: "throttled"}


class FhirRenderer(JSONRenderer):
    media_type = "application/fhir+json"


class AlwaysJson(BaseContentNegotiation):
    """Clients ask for FHIR's JSON by at least four names."""

    def select_parser(self, request: Request, parsers: Any) -> None:
        return None

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return FhirRenderer(), FhirRenderer.media_type


class SpeaksFhir:
    schema: Any = None
    content_negotiation_class: Any = AlwaysJson

    def get_exception_handler(self) -> Callable:
        def as_outcome(error: Exception, context: dict) -> Response | None:
            error = ParseError(str(error)) if isinstance(error, Refused) else error
            if response := exception_handler(error, context):
                code = ISSUE_CODES.get(response.status_code, "invalid")
                said = str(response.data.get("detail", response.data))
                response.data = answers.operation_outcome(answers.issue("error", code, said))
            return response

        return as_outcome


class Receiver(SpeaksFhir, MessageView):
    channel = Batch.Channel.FHIR

    def document(self) -> str:
        if (content := as_text(self.body())).lstrip().startswith("<"):
            raise Refused("This is XML. Send FHIR as JSON.")
        return content

    def take(self, entries: list[Entry]) -> answers.Verdicts:
        if len(entries) > MOST_RECORDS:
            raise TooLarge
        return list(zip(entries, receive(entries, self.sender()), strict=True))

    def answer(self, entries: list[Entry]) -> Response:
        verdicts = self.take(entries)
        return Response(answers.outcome_of(verdicts), answers.status_of(verdicts))


class Anything(Receiver):
    """A Bundle of any type, a single resource, or NDJSON."""

    def post(self, request: Request) -> Response:
        entries = entries_in(self.document())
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
        return self.answer(list(entries_of(document, target=f"{type}/{id}")))

    def put(self, request: Request, type: str, id: str = "") -> Response:
        return self.post(request, type, id)

    def delete(self, request: Request, type: str, id: str = "") -> Response:
        if type != "Appointment" or not id:
            raise NotFound("Only an Appointment can be deleted, by its id.")
        return self.answer([Entry({}, "", target=f"{type}/{id}", is_deletion=True)])
