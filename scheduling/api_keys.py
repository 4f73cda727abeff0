"""Issues, rotates and revokes API keys, and counts their use."""

import secrets
from collections.abc import Collection
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Case, F, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce, Greatest
from django.utils import timezone
from django.utils.translation import gettext as _

from scheduling import audit
from scheduling.models import ApiKey, Clinic, Source

PREFIX = "showup_"
SHOWN_CHARACTERS = len(PREFIX) + 6
USUAL_OVERLAP = timedelta(days=7)
MINUTE = timedelta(minutes=1)


class CannotRotate(Exception):
    pass


@transaction.atomic
def issue_key(
    source: Source, name: str, *, by: str, clinics: Collection[Clinic] | None = None, **limits: Any
) -> tuple[ApiKey, str]:
    """Returns the key and its token, which is not stored and can't be shown again."""
    token = PREFIX + secrets.token_urlsafe(32)
    key = source.api_keys.create(
        name=name,
        prefix=token[:SHOWN_CHARACTERS],
        digest=ApiKey.digest_of(token),
        created_by=by,
        every_clinic=clinics is None,
        **limits,
    )
    key.clinics.set(clinics or ())
    granted = {
        "source": source,
        "scopes": ", ".join(key.scopes),
        "clinics": "All" if clinics is None else ", ".join(map(str, clinics)),
        "expires_at": f"{key.expires_at:%Y-%m-%d %H:%M %Z}" if key.expires_at else "Never",
    }
    changes = {name: ("", value) for name, value in granted.items()}
    audit.record(audit.Action.ADDED, f"API key: {key}", by=by, subject=key, changes=changes)
    return key, token


@transaction.atomic
def rotate_key(key: ApiKey, overlap: timedelta = USUAL_OVERLAP, *, by: str) -> tuple[ApiKey, str]:
    """A new key with the same limits and as long a life. Both work until the overlap ends."""
    old, now = ApiKey.objects.select_for_update().get(pk=key.pk), timezone.now()
    if old.revoked_at or old.is_replaced:
        raise CannotRotate(_("This key has been revoked or replaced already."))
    ends = min(now + overlap, old.expires_at or now + overlap)
    ApiKey.objects.filter(pk=old.pk).update(expires_at=ends)
    what = f"API key rotated: {old}, which works until {ends:%Y-%m-%d %H:%M %Z}"
    audit.record(audit.Action.CHANGED, what, by=by, subject=old)
    return issue_key(
        old.source,
        old.name,
        by=by,
        clinics=None if old.every_clinic else list(old.clinics.all()),
        scopes=old.scopes,
        requests_a_minute=old.requests_a_minute,
        expires_at=old.expires_at and now + (old.expires_at - old.created_at),
        replaces=old,
    )


@transaction.atomic
def revoke_keys(keys: QuerySet[ApiKey], *, by: str) -> int:
    standing = keys.filter(revoked_at=None)
    for key in standing:
        audit.record(audit.Action.CHANGED, f"API key revoked: {key}", by=by, subject=key)
    return standing.update(revoked_at=timezone.now(), revoked_by=by)


def find_key(token: str) -> ApiKey | None:
    """Live or not."""
    return ApiKey.objects.select_related("source").filter(digest=ApiKey.digest_of(token)).first()


def count_request(key: ApiKey) -> timedelta | None:
    """Returns how long to wait, if this minute's requests are used up.

    One conditional update, so that the limit holds across processes with nothing but the database.
    """
    now = timezone.now()
    minute = now.replace(second=0, microsecond=0)
    is_first = Q(last_used_at=None) | Q(last_used_at__lt=minute)
    has_room = is_first | Q(recent_requests__lt=F("requests_a_minute"))
    counted = ApiKey.objects.filter(has_room, pk=key.pk).update(
        recent_requests=Case(When(is_first, then=1), default=F("recent_requests") + 1),
        # A request that was overtaken must not turn the minute back.
        last_used_at=Greatest(Coalesce("last_used_at", Value(now)), Value(now)),
    )
    return None if counted else minute + MINUTE - now
