"""Records in, singly or in batches, and a result for each."""

from collections.abc import Callable
from typing import Any, ClassVar

from drf_spectacular.utils import OpenApiExample, OpenApiResponse, extend_schema
from drf_spectacular.utils import PolymorphicProxySerializer as OneOf
from rest_framework import serializers
from rest_framework.exceptions import ParseError
from rest_framework.request import Request
from rest_framework.response import Response

from scheduling.api import errors
from scheduling.api.access import SourceView
from scheduling.api.fields import Strict
from scheduling.api.parsing import json_of, query_of, within_limit
from scheduling.api.serializers import AllRejectedSerializer, ReceiptSerializer
from scheduling.ingest import Receipt
from scheduling.ingest.records import rows_from_records
from scheduling.kinds import Kind
from scheduling.messages.delivering import Sender
from scheduling.models import Batch


class SendQuery(Strict):
    dry_run = serializers.BooleanField(
        default=False, help_text="Give the results, and store nothing."
    )
    history = serializers.BooleanField(
        default=False, help_text="Count these facts as known when they happened."
    )


class SendView(SourceView):
    kind: ClassVar[Kind]
    sent: ClassVar[type[serializers.Serializer]]

    def post(self, request: Request) -> Response:
        options, body = query_of(request, SendQuery), json_of(request)
        records = [body] if isinstance(body, dict) else body
        if not body or not isinstance(records, list):
            raise ParseError("Send one record as a JSON object, or several as a JSON array.")
        fields = self.sent().fields
        required = [name for name, field in fields.items() if field.required]
        rows = rows_from_records(within_limit(records), dict.fromkeys(fields), required)
        sender = Sender.with_key(self.key, Batch.Channel.API, options["history"])
        return _answer(sender.send(rows, self.kind, options["dry_run"]))


def sends(operation: str, record: Any, about: str, example: dict[str, Any]) -> Callable:
    """Describes a `SendView.post` for the schema."""
    name = record.__name__.removesuffix("Serializer")
    all_rejected = OpenApiResponse(AllRejectedSerializer, "Every record was rejected.")
    return extend_schema(
        operation,
        [SendQuery],
        request=OneOf(f"OneOrMany{name}s", [record(), record(many=True)], None, many=False),
        responses={200: ReceiptSerializer, (422, errors.MEDIA_TYPE): all_rejected},
        description=about,
        examples=[OpenApiExample("One record", example, request_only=True)],
    )


def _answer(receipt: Receipt) -> Response:
    results = receipt.rows.select(
        "appointment_id", "patient_id", "result", "is_held", cause="problem"
    )
    body = {**receipt.counts, "held": results["is_held"].sum(), "results": results.to_dicts()}
    # A record that is held has been stored, so the sender must not be made to retry it.
    if body["held"] or not receipt.all_rejected:
        return Response(body)
    detail = f"Every record was rejected. The first: {results['cause'][0]}"
    failure = errors.problem(422, "all_rejected", detail, **body)
    return Response(failure, 422, content_type=errors.MEDIA_TYPE)
