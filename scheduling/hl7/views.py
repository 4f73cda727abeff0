from django.http import HttpResponse
from rest_framework.exceptions import ParseError
from rest_framework.request import Request

from scheduling.api.parsing import MOST_RECORDS, TooLarge
from scheduling.hl7.acks import acknowledge
from scheduling.hl7.message import split_messages
from scheduling.hl7.receiving import receive
from scheduling.ingest import Refused
from scheduling.messages.views import MessageView
from scheduling.models import Batch


class Messages(MessageView):
    schema = None
    channel = Batch.Channel.HL7

    def perform_content_negotiation(self, request: Request, force: bool = False) -> tuple:
        return super().perform_content_negotiation(request, force=True)

    def post(self, request: Request) -> HttpResponse:
        """As HL7 over HTTP has it, the status is 200 and each acknowledgement tells the rest."""
        try:
            texts = split_messages(self.body())
        except Refused as refusal:
            raise ParseError(str(refusal)) from None
        if not texts:
            raise ParseError("The body is empty.")
        if len(texts) > MOST_RECORDS:
            raise TooLarge
        acks = "".join(acknowledge(each) or "" for each in receive(texts, self.sender()))
        content_type = "x-application/hl7-v2+er7; charset=utf-8"
        return HttpResponse(acks, content_type, status=200 if acks else 204)
