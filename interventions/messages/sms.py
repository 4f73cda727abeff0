"""Texts, through Twilio."""

from http import HTTPStatus

from django.conf import settings
from django.utils.translation import gettext as _
from requests import RequestException
from twilio.base.exceptions import TwilioException, TwilioRestException, TwilioServiceException
from twilio.http.http_client import TwilioHttpClient
from twilio.rest import Client
from urllib3.exceptions import ConnectTimeoutError, MaxRetryError

from interventions.messages.results import Result, State
from interventions.models import Channel

SAID_STOP = 21610
# Not a number, not a mobile, disconnected, and a landline.
DEAD_NUMBER = {21211, 21217, 21614, 30005, 30006}
# Something is wrong with our sender or our callback's address, which an administrator can mend.
OUR_SET_UP = {21212, 21603, 21606, 21609, 21659, 21660, 21701}
# Our queue or account, or a carrier's filter: these say nothing about the patient.
NOT_THEIR_END = {SAID_STOP, 30001, 30002, 30007, 30032, 30034}
REPORTED = {
    **dict.fromkeys(["accepted", "queued", "sending", "sent"], State.SENT),
    **dict.fromkeys(["delivered", "read"], State.DELIVERED),
    **dict.fromkeys(["undelivered", "failed", "canceled"], State.FAILED),
}


def send_text(channel: Channel, number: str, text: str, report_to: str = "") -> Result:
    if not settings.TWILIO_AUTH_TOKEN:
        return Result(State.WAITING, _("TWILIO_AUTH_TOKEN is not set"))
    options = {
        "messaging_service_sid" if channel.sender.startswith("MG") else "from_": channel.sender
    }
    options |= {"status_callback": report_to} if report_to else {}
    try:
        sent = _client(channel).messages.create(to=number, body=text, **options)
    except (TwilioRestException, TwilioServiceException) as refusal:
        return _refused(refusal.status, refusal.code)
    except (RequestException, TwilioException, ValueError) as error:
        if _never_connected(error):
            return Result(State.WAITING, _("Twilio could not be reached"))
        return Result(State.UNKNOWN, _("Twilio gave no answer"))
    return Result(State.SENT, provider_id=sent.sid or "")


def reported(status: str, code: int | None, provider_id: str) -> Result | None:
    """What a callback says, unless it is a status that Twilio has added since."""
    if (state := REPORTED.get(status)) != State.FAILED:
        return Result(state, provider_id=provider_id) if state else None
    return Result(
        state,
        _("Twilio error %s") % code if code else "",
        provider_id,
        bounced=status != "canceled" and code not in NOT_THEIR_END,
        address_is_dead=code in DEAD_NUMBER,
        has_said_stop=code == SAID_STOP,
    )


def _client(channel: Channel) -> Client:
    # A new connection each time. One that had gone stale would leave its message in doubt.
    http = TwilioHttpClient(pool_connections=False, timeout=settings.TWILIO_TIMEOUT)
    client = Client(channel.account, settings.TWILIO_AUTH_TOKEN, http_client=http)
    client.api.base_url = settings.TWILIO_URL
    return client


def _refused(status: int, code: int | None) -> Result:
    reason = _("Twilio error %s") % (code or status)
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return Result(State.UNKNOWN, reason)
    if status != HTTPStatus.BAD_REQUEST or code in OUR_SET_UP:
        return Result(State.WAITING, reason)
    is_dead = code in DEAD_NUMBER
    return Result(
        State.FAILED,
        reason,
        never_left=True,
        bounced=is_dead,
        address_is_dead=is_dead,
        has_said_stop=code == SAID_STOP,
    )


def _never_connected(error: Exception) -> bool:
    cause = error.args[0] if error.args else None
    # A refused connection and an unknown host are kinds of this too.
    return isinstance(cause, MaxRetryError) and isinstance(cause.reason, ConnectTimeoutError)
