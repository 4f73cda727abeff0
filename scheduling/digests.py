"""Keyed digests, by which an id or an address can be recognised without being kept.

Ids and phone numbers are few enough to try them all, so the key stays out of the database.
"""

from collections.abc import Callable
from hashlib import blake2b

from django.conf import settings
from django.utils.crypto import salted_hmac
from django.utils.encoding import force_str


def secret_keys() -> list[str]:
    """Today's, then those that it replaced."""
    fallbacks = map(force_str, settings.SECRET_KEY_FALLBACKS)
    return [settings.SECRET_KEY, *fallbacks, *settings.FORMER_SECRET_KEYS]


def digesters() -> list[Callable[[str], str]]:
    return [_digester(secret) for secret in secret_keys()]


def digests_of(text: str) -> list[str]:
    """Store the first, and look for any."""
    return [digest(text) for digest in digesters()]


def _digester(secret: str) -> Callable[[str], str]:
    key = salted_hmac("showup.digests", "", secret, algorithm="sha256").digest()
    keyed = blake2b(key=key, digest_size=16)

    def digest(text: str) -> str:
        each = keyed.copy()
        each.update(text.encode())
        return each.hexdigest()

    return digest
