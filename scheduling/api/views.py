from collections.abc import Callable, Collection
from typing import Any

from drf_spectacular.utils import OpenApiResponse, PolymorphicProxySerializer, extend_schema
from rest_framework.exceptions import NotFound, ParseError
from rest_framework.request import Request
from rest_framework.response import Response

from scheduling.api.access import SourceView
from scheduling.api.parsing import MOST_RECORDS, TooLarge
from scheduling.api.serializers import (
    OUTCOME_FIELDS,
    OUTCOME_NEEDS,
    AppointmentSerializer,
    ErrorSerializer,
    OutcomeSerializer,
    ReceiptSerializer,
)
from scheduling.columns import NAMES
from scheduling.export import standard_rows
from scheduling.ingest import Delivery, Reading, ingest
from scheduling.ingest.records import rows_from_records
from scheduling.models import Appointment, Batch


def takes_one_or_many(serializer: type, operation: str) -> Callable:
    return extend_schema(
        operation_id=operation,
        request=PolymorphicProxySerializer(
            f"OneOrMany{serializer.__name__.removesuffix('Serializer')}s",
            [serializer(), serializer(many=True)],
            resource_type_field_name=None,
            many=False,
        ),
        responses={
            200: ReceiptSerializer,
            422: OpenApiResponse(ReceiptSerializer, "Every record was rejected."),
            **dict.fromkeys((400, 401, 413), ErrorSerializer),
        },
    )


class IngestView(SourceView):
    def deliver(
        self, body: Any, fields: Collection[str], required: Collection[str] = ()
    ) -> Response:
        records = [body] if isinstance(body, dict) else body
        if not body or not isinstance(records, list):
            raise ParseError("Send one record as a JSON object, or several as a JSON array.")
        if len(records) > MOST_RECORDS:
            raise TooLarge
        receipt = ingest(
            Delivery(
                rows_from_records(records, fields, required),
                source=self.key.source.name,
                channel=Batch.Channel.API,
                actor=str(self.key),
                reading=Reading(date_order="ymd"),
            )
        )
        results = receipt.rows.select("appointment_id", "result", cause="problem").to_dicts()
        status = 422 if receipt.all_rejected else 200
        return Response({**receipt.counts, "results": results}, status)


class Appointments(IngestView):
    @takes_one_or_many(AppointmentSerializer, "upsert_appointments")
    def post(self, request: Request) -> Response:
        """Creates or updates appointments by your ids. A field that is absent is left alone."""
        return self.deliver(request.data, NAMES)


class Outcomes(IngestView):
    @takes_one_or_many(OutcomeSerializer, "record_outcomes")
    def post(self, request: Request) -> Response:
        """Records or corrects what happened to appointments that you have already sent."""
        return self.deliver(request.data, OUTCOME_FIELDS, OUTCOME_NEEDS)


class AppointmentDetail(SourceView):
    @extend_schema(
        operation_id="read_appointment",
        responses={200: AppointmentSerializer, 401: ErrorSerializer, 404: ErrorSerializer},
    )
    def get(self, request: Request, appointment_id: str) -> Response:
        """The appointment's current slot, as we hold it."""
        ours = Appointment.objects.filter(source=self.key.source, is_current=True)
        wanted = ours.filter(external_id=appointment_id.replace("\0", "\ufffd"))
        found = standard_rows(wanted)
        if found.is_empty():
            raise NotFound("There is no appointment with this id.")
        self.log_view("Appointment, through the API", wanted.values_list("patient", flat=True))
        return Response(found.select(NAMES).row(0, named=True))
