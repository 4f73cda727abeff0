"""One POST to a checked address: no proxy, no redirect, and an end to the waiting."""

import socket
import ssl
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from http.client import HTTPException

from django.utils.translation import gettext as _
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import ConnectTimeoutError, HTTPError

from interventions.webhooks.targets import Target

CONNECT_SECONDS = 5
ANSWER_SECONDS = 15
MOST_ADDRESSES = 3


class NoAnswer(Exception):
    """The message is for an administrator, and quotes nothing that the endpoint sent."""


def post(target: Target, headers: Mapping[str, str], body: bytes) -> int:
    """Returns the status. The answer's body is never read, however long it is."""
    headers = {**headers, "Host": str(target.url.netloc), "Connection": "close"}
    try:
        with closing(_connect(target)) as connection, _cut_off(connection.sock):
            connection.timeout = ANSWER_SECONDS
            connection.request("POST", target.url.request_uri, body, headers, preload_content=False)
            with closing(connection.getresponse()) as response:
                return response.status
    except ssl.SSLCertVerificationError as error:
        raise NoAnswer(_("Its certificate was refused: %s") % error.verify_message) from None
    except ConnectTimeoutError:
        raise NoAnswer(_("No connection could be made.")) from None
    except TimeoutError:
        raise NoAnswer(_("It did not answer in time.")) from None
    except (OSError, HTTPError, HTTPException) as error:
        raise NoAnswer(_("The exchange broke down (%s).") % type(error).__name__) from None


def _connect(target: Target) -> HTTPConnection:
    *first, last = target.addresses[:MOST_ADDRESSES]
    for address in first:
        # urllib3 counts a refused or unreachable connection among these.
        with suppress(ConnectTimeoutError):
            return _connect_to(address, target)
    return _connect_to(last, target)


def _connect_to(address: str, target: Target) -> HTTPConnection:
    connection = (
        HTTPSConnection(address, target.port, timeout=CONNECT_SECONDS, server_hostname=target.name)
        if target.url.scheme == "https"
        else HTTPConnection(address, target.port, timeout=CONNECT_SECONDS)
    )
    connection.connect()
    return connection


@contextmanager
def _cut_off(open_socket: socket.socket) -> Iterator[None]:
    """A socket's own time-out starts afresh with each byte, so a trickle would never meet it."""
    is_late = threading.Event()

    def cut() -> None:
        is_late.set()
        with suppress(OSError):
            open_socket.shutdown(socket.SHUT_RDWR)

    timer = threading.Timer(ANSWER_SECONDS, cut)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        if is_late.is_set():
            raise TimeoutError
