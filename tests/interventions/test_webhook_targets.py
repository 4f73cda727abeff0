"""Refusals use a stub resolver and connect nowhere. Exchanges use the test's own server."""

import shutil
import socket
import time
from ipaddress import ip_network

import pytest
import urllib3

from interventions.models import WebhookAttempt, WebhookEndpoint
from interventions.webhooks import targets, transport
from interventions.webhooks.attempts import attempt
from interventions.webhooks.outbox import send_test
from interventions.webhooks.targets import BadTarget, check_target
from interventions.webhooks.transport import NoAnswer, post
from scheduling.models import Source
from tests.partner import NAME, make_certificate, resolve_to, serving

URL = f"https://{NAME}/hook"
PUBLIC = "11.22.33.44"
INTERNAL = """
    127.0.0.2 10.1.2.3 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1 0.0.0.0 192.0.0.8 198.18.0.1
    192.0.2.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%1 fc00::1 fec0::1 ff0e::1
    ::ffff:10.0.0.1 ::ffff:100.64.0.1 ::10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1
    2002:a00:1:: 2001::1 2001:db8::1
"""


def send(url):
    return post(check_target(url), {}, b"{}")


class TestRefusals:
    @pytest.fixture(autouse=True)
    def _connect_nowhere(self, monkeypatch):
        def fail(*args, **options):
            pytest.fail("A connection was attempted.")

        monkeypatch.setattr(urllib3.util.connection, "create_connection", fail)
        monkeypatch.setattr(socket.socket, "connect", fail)
        resolve_to(monkeypatch, PUBLIC)

    @pytest.mark.parametrize("address", INTERNAL.split())
    def test_one_internal_address_among_public_ones_is_enough(self, monkeypatch, address):
        resolve_to(monkeypatch, PUBLIC, address)
        with pytest.raises(BadTarget, match="not a public address"):
            send(URL)

    @pytest.mark.parametrize("address", [PUBLIC, "2a0f:1::1", f"64:ff9b::{PUBLIC}"])
    def test_a_public_address_passes_the_check(self, monkeypatch, address):
        resolve_to(monkeypatch, address)
        assert check_target(URL).addresses == [address]

    @pytest.mark.parametrize(
        "url",
        [
            *(f"http://{NAME}/", f"ftp://{NAME}/", NAME, "https://", f"https://{NAME}:0/"),
            *(f"https://{NAME}:99999/", f"https://user:pass@{NAME}/", "https://[::1", ""),
        ],
    )
    def test_only_a_plain_https_address_will_do(self, url):
        with pytest.raises(BadTarget):
            send(url)

    def test_an_operator_allows_only_what_they_name(self, monkeypatch, settings):
        settings.WEBHOOK_ALLOWED_NETWORKS = [ip_network("10.1.0.0/16")]
        settings.WEBHOOK_ALLOW_HTTP = True
        with pytest.raises(BadTarget, match="Plain HTTP"):
            send(f"http://{NAME}/")
        resolve_to(monkeypatch, "10.2.0.1")
        with pytest.raises(BadTarget, match="not a public address"):
            send(URL)
        resolve_to(monkeypatch, "10.1.0.1")
        assert check_target(f"http://{NAME}/").port == 80

    def test_a_name_that_does_not_resolve_is_named(self, monkeypatch):
        def unknown(*args, **options):
            raise socket.gaierror

        monkeypatch.setattr(targets, "getaddrinfo", unknown)
        with pytest.raises(BadTarget, match=f"{NAME} could not be found"):
            send(URL)

    @pytest.mark.django_db
    def test_the_name_is_checked_again_at_each_attempt(self, monkeypatch):
        source = Source.objects.create(name="pas")
        delivery = send_test(WebhookEndpoint.objects.create(source=source, url=URL), by="test")
        resolve_to(monkeypatch, "10.0.0.1")
        attempt(delivery)
        assert "not a public address" in WebhookAttempt.objects.get().problem


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl on the PATH")
def test_tls_goes_to_the_checked_address_under_the_endpoints_name(partner, tmp_path, monkeypatch):
    certificate = make_certificate(tmp_path / "partner.pem")
    with serving(certificate) as secure:
        with pytest.raises(NoAnswer, match="certificate was refused"):
            send(secure.origin)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        with pytest.raises(NoAnswer, match="mismatch"):
            send(secure.origin.replace(NAME, "other.test"))
        assert send(f"{secure.origin}/hook?to=a b") == 204
    [(path, headers, _)] = secure.received
    assert (path, headers["Host"]) == ("/hook?to=a%20b", f"{NAME}:{secure.server_port}")


def test_a_proxy_in_the_environment_is_not_used(partner, monkeypatch):
    with serving() as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("no_proxy", "")
        assert send(partner.origin) == 204
    assert (len(partner.received), proxy.received) == (1, [])


def test_an_endless_body_is_not_read(partner):
    def endless(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        while True:
            handler.wfile.write(b"x" * 65536)

    partner.answers["/"] = endless
    assert send(partner.origin) == 200


def test_a_trickle_is_cut_off(partner, monkeypatch):
    def trickle(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nSlow: ")
        while True:
            handler.wfile.write(b"x")
            time.sleep(0.02)

    monkeypatch.setattr(transport, "ANSWER_SECONDS", 0.3)
    partner.answers["/"] = trickle
    with pytest.raises(NoAnswer, match="in time"):
        send(partner.origin)


def test_an_answer_that_is_not_http_is_not_quoted(partner):
    partner.answers["/"] = lambda handler: handler.wfile.write(b"Ashwick\r\n") and None
    with pytest.raises(NoAnswer, match=r"^The exchange broke down \(BadStatusLine\)\.$"):
        send(partner.origin)
