from django.http import HttpResponse
from rest_framework.exceptions import ParseError
from rest_framework.request import Request

from scheduling.api.parsing import body_of, within_limit
from scheduling.hl7.acks import acknowledge
from scheduling.hl7.message import split_messages
from scheduling.hl7.receiving import receive
from scheduling.messages.views import MessageView
from scheduling.models import Batch


class Messages(MessageView):
    channel = Batch.Channel.HL7

    def post(self, request: Request) -> HttpResponse:
        """As HL7 over HTTP has it, the status is 200 and each acknowledgement tells the rest."""
        if not (texts := within_limit(split_messages(body_of(request)))):
            raise ParseError("The body is empty.")
        acks = "".join(acknowledge(each) or "" for each in receive(texts, self.sender()))
        content_type = "x-application/hl7-v2+er7; charset=utf-8"
        return HttpResponse(acks, content_type, status=200 if acks else 204)
