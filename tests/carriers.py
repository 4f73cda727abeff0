"""A stand-in for Twilio and a real SMTP server, on loopback ports that the test opens.

The `twilio` and `smtp` fixtures each also set their channel live, needing no recorded consent.
"""

import json
import threading
from base64 import b64encode
from contextlib import suppress
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl
from uuid import uuid4

import pytest
from aiosmtpd.controller import Controller
from django.conf import settings
from django.test import Client
from twilio.request_validator import RequestValidator

from interventions.models import Channel
from tests.processes import free_port

ACCOUNT, TOKEN, OUR_NUMBER = "AC" + "0" * 32, "a token for tests", "+447700900000"
PUBLIC_URL = "https://showup.test"


def channel(medium="sms", mode="live", **fields):
    details = {"account": ACCOUNT, "sender": OUR_NUMBER} if medium == "sms" else {}
    details |= {"mode": mode, "needs_consent": False, **fields}
    return Channel.objects.update_or_create(medium=medium, defaults=details)[0]


def new_sid():
    return f"SM{uuid4().hex}"


class TwilioHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        status, body = self.answer(form | {"sid": new_sid()})
        with suppress(OSError):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    def answer(self, text):
        login = "Basic " + b64encode(f"{ACCOUNT}:{TOKEN}".encode()).decode()
        if self.headers["Authorization"] != login:
            return refusal(401, 20003)
        if self.path != f"/2010-04-01/Accounts/{ACCOUNT}/Messages.json":
            return refusal(404, 20404)
        self.server.requests += 1
        if self.server.refusals:
            return refusal(*self.server.refusals.pop(0))
        self.server.texts.append(text)
        self.server.before_answering(text)
        return 201, {"sid": text["sid"], "status": "queued"}

    def log_message(self, *args):
        pass


def refusal(status, code, as_problem=False):
    """Twilio's client raises another class of error for one written as in RFC 9457."""
    words = {"type": "about:blank", "title": "Refused"} if as_problem else {"message": "Refused"}
    return status, {"code": code, "status": status, **words}


class Twilio(ThreadingHTTPServer):
    """Keeps the `texts` that it accepts. Each of `refusals`, a status and a code, is used once."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), TwilioHandler)
        self.texts, self.refusals, self.requests = [], [], 0
        self.before_answering = lambda text: None
        self.url = f"http://127.0.0.1:{self.server_port}"

    def numbers(self):
        return [text["To"] for text in self.texts]

    def report(self, text, status, **more):
        form = {"MessageSid": text["sid"], "MessageStatus": status, "To": text["To"]}
        return self.call(text["StatusCallback"], form | more)

    def reply(self, number, body, **more):
        form = {"MessageSid": new_sid(), "From": number, "To": OUR_NUMBER, "Body": body}
        return self.call(f"{settings.PUBLIC_URL}/twilio/replies/", form | more)

    def call(self, url, form, token=TOKEN):
        form = {"AccountSid": ACCOUNT} | form
        headers = {"X-Twilio-Signature": RequestValidator(token).compute_signature(url, form)}
        path = url.removeprefix(settings.PUBLIC_URL)
        return Client(enforce_csrf_checks=True).post(path, form, headers=headers)


class Mailbox:
    """Keeps the `mails` that it accepts. Each of `refusals`, an SMTP answer, is used once."""

    def __init__(self):
        self.mails, self.refusals, self.hangs_up = [], [], False

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if self.refusals:
            return self.refusals.pop(0)
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.mails.append(message_from_bytes(envelope.content, policy=policy.default))
        if self.hangs_up:
            server.transport.abort()
        return "250 OK"


@pytest.fixture
def twilio(db, settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Twilio() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        settings.TWILIO_URL, settings.TWILIO_AUTH_TOKEN = server.url, TOKEN
        settings.PUBLIC_URL = PUBLIC_URL
        channel("sms")
        yield server
        server.shutdown()


@pytest.fixture
def smtp(db, settings):
    mailbox = Mailbox()
    server = Controller(mailbox, "127.0.0.1", free_port(), server_hostname="mail.test")
    server.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = server.hostname, server.port
    settings.EMAIL_IS_SET_UP, settings.DEFAULT_FROM_EMAIL = True, "reminders@showup.test"
    settings.PUBLIC_URL = PUBLIC_URL
    channel("email")
    yield mailbox
    server.stop()
