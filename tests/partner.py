"""A partner's webhook receiver, on a loopback port that the test opens."""

import json
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_network

import pytest
from standardwebhooks import Webhook

from interventions.models import WebhookEndpoint
from interventions.models.webhooks import OPTIONAL_EVENTS
from interventions.webhooks import targets
from scheduling.models import Source

NAME = "partner.test"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append((self.path, dict(self.headers), body))
        answer = self.server.answers.get(self.path, 204)
        with suppress(OSError):
            if status := answer(self) if callable(answer) else answer:
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()

    def log_message(self, *args):
        pass


class Partner(ThreadingHTTPServer):
    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.received, self.answers = [], {}
        self.origin = f"{'https' if certificate else 'http'}://{NAME}:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def endpoint(self, name="pas", source="pas", events=OPTIONAL_EVENTS):
        return WebhookEndpoint.objects.create(
            name=name,
            source=Source.objects.get(name=source),
            url=f"{self.origin}/{name}",
            events=events,
        )

    def heard(self, endpoint):
        """Its messages, each verified as a partner would."""
        return [
            Webhook(endpoint.secret).verify(body, headers)
            for path, headers, body in self.received
            if path == f"/{endpoint.name}"
        ]

    def types(self):
        return [json.loads(body)["type"].partition(".")[2] for _, _, body in self.received]


def resolve_to(monkeypatch, *addresses):
    found = [(None, None, None, "", (address, 0)) for address in addresses]
    monkeypatch.setattr(targets, "getaddrinfo", lambda *args, **options: found)


@contextmanager
def serving(certificate=None):
    with Partner(certificate) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def make_certificate(path):
    request = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 "
        f"-subj /CN={NAME} -addext subjectAltName=DNS:{NAME}"
    )
    key = path.with_suffix(".key")
    subprocess.run(
        [*request.split(), "-keyout", key, "-out", path], check=True, capture_output=True
    )
    path.write_text(path.read_text() + key.read_text())
    return path


@pytest.fixture
def partner(settings, monkeypatch):
    settings.WEBHOOK_ALLOWED_NETWORKS = [ip_network("127.0.0.1/32")]
    settings.WEBHOOK_ALLOW_HTTP = True
    resolve_to(monkeypatch, "127.0.0.1")
    with serving() as server:
        yield server
