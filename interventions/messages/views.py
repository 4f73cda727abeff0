"""What Twilio calls, and the page that stops e-mails. None takes a login."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest, HttpResponseForbidden
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_POST
from twilio.request_validator import RequestValidator
from twilio.twiml.messaging_response import MessagingResponse

from interventions.messages import silences
from interventions.messages.replies import take_reply
from interventions.messages.results import record
from interventions.messages.sms import reported
from interventions.models import Message, Silence
from interventions.models.channels import Medium
from interventions.self_service.opening import HEADERS

View = Callable[..., HttpResponse]
LONGEST_ID = 100


def _is_id(text: str) -> bool:
    return 0 < len(text) <= LONGEST_ID and text.isprintable()


def from_twilio(view: View) -> View:
    @csrf_exempt
    @require_POST
    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> HttpResponse:
        # Behind a proxy, the request can't say which address was signed.
        url = settings.PUBLIC_URL + request.get_full_path_info()
        token, signature = settings.TWILIO_AUTH_TOKEN, request.headers.get("X-Twilio-Signature", "")
        if not (token and RequestValidator(token).validate(url, request.POST, signature)):
            return HttpResponseForbidden("The signature does not match PUBLIC_URL and the token.")
        if not _is_id(request.POST.get("MessageSid", "")):
            return HttpResponseBadRequest("MessageSid is missing, too long or not text.")
        return view(request, **arguments)

    return checked


@from_twilio
def status(request: HttpRequest, token: UUID) -> HttpResponse:
    told, code = request.POST.dict(), request.POST.get("ErrorCode", "")
    number = int(code) if code.isdecimal() and len(code) < 10 else None
    result = reported(str(told.get("MessageStatus")), number, str(told["MessageSid"]))
    # One whose patient has been erased is not worth Twilio's trying again.
    if result and (message := Message.objects.filter(token=token, medium=Medium.SMS).first()):
        record(message.pk, result)
    return HttpResponse(status=204)


@from_twilio
def reply(request: HttpRequest) -> HttpResponse:
    sid, number, text, opt_out_type = (
        request.POST.get(name, "") for name in ("MessageSid", "From", "Body", "OptOutType")
    )
    if not _is_id(number):
        return HttpResponseBadRequest("From is missing, too long or not text.")
    take_reply(sid, number, text, opt_out_type)
    return HttpResponse(str(MessagingResponse()), content_type="text/xml")


# A mail program's one-click unsubscribe has no CSRF token. The address itself is the secret.
@csrf_exempt
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def unsubscribe(request: HttpRequest, token: UUID) -> HttpResponse:
    address = get_object_or_404(Message.objects.gone(), token=token, medium=Medium.EMAIL).address
    if request.method == "POST" and "again" in request.POST:
        silences.lift(address)
    elif request.method == "POST":
        silences.silence(address, Silence.Cause.UNSUBSCRIBED)
    context = {
        "is_stopped": address in silences.silences_of([address]),
        "has_changed": request.method == "POST",
    }
    page = render_to_string("interventions/messages/unsubscribe.html", context)
    return HttpResponse(page, headers=HEADERS)
