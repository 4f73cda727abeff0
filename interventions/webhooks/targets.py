"""Decides where a webhook may be sent, so that it can't be used to reach into our own network."""

from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from socket import SOCK_STREAM, getaddrinfo

from django.conf import settings
from django.utils.translation import gettext as _
from urllib3.exceptions import LocationParseError
from urllib3.util import Url, parse_url

PORTS = {"https": 443, "http": 80}
# These end in an IPv4 address, which is where a packet goes: IPv4-mapped and NAT64.
CARRY_IPV4 = [ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96")]
GLOBAL_IPV6 = ip_network("2000::/3")
# Reserved, or tunnelled by 6to4, yet `is_global` in some releases of Python.
NOT_GLOBAL = [ip_network(n) for n in ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "3fff::/20")]


class BadTarget(Exception):
    """The message is for an administrator."""


@dataclass(frozen=True)
class Target:
    url: Url
    name: str
    port: int
    # All were checked. Connect to one of these: asked again, DNS could give another.
    addresses: list[str]


def check_target(text: str) -> Target:
    url = _parse(text)
    name, port = str(url.host).strip("[]"), url.port or PORTS[str(url.scheme)]
    addresses = _resolve(name, port)
    for address in map(_destination, addresses):
        if any(address in network for network in settings.WEBHOOK_ALLOWED_NETWORKS):
            continue
        if not _is_public(address):
            raise BadTarget(
                _(
                    "%s is not a public address. Whoever runs the server can allow its network "
                    "with WEBHOOK_ALLOWED_NETWORKS."
                )
                % name
            )
        if url.scheme == "http":
            raise BadTarget(_("Plain HTTP is only for the networks that have been allowed."))
    return Target(url, name, port, addresses)


def _parse(text: str) -> Url:
    try:
        url = parse_url(text)
    except LocationParseError:
        url = Url()
    schemes = PORTS if settings.WEBHOOK_ALLOW_HTTP else ["https"]
    if url.scheme not in schemes or not url.host or url.port == 0:
        raise BadTarget(_("Give a whole address that starts with https://."))
    if url.auth:
        raise BadTarget(_("Leave out the user name and password. Each message is signed instead."))
    return url


def _resolve(name: str, port: int) -> list[str]:
    try:
        found = getaddrinfo(name, port, type=SOCK_STREAM)
    except (OSError, UnicodeError):
        raise BadTarget(_("The name %s could not be found.") % name) from None
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def _destination(text: str) -> IPv4Address | IPv6Address:
    address = ip_address(text)
    if any(address in network for network in CARRY_IPV4):
        return IPv4Address(address.packed[-4:])
    return address


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    return (
        address.is_global
        and not address.is_multicast
        and (address.version == 4 or address in GLOBAL_IPV6)
        and not any(address in network for network in NOT_GLOBAL)
    )
