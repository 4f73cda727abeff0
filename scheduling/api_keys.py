import secrets

from django.db.models import QuerySet
from django.utils import timezone

from scheduling.models import ApiKey, Source

PREFIX = "showup_"


def issue_key(source: Source, name: str, *, by: str) -> tuple[ApiKey, str]:
    """Returns the key and its token, which is not stored and can't be shown again."""
    token = PREFIX + secrets.token_urlsafe(32)
    key = source.api_keys.create(
        name=name, prefix=token[: len(PREFIX) + 6], digest=ApiKey.digest_of(token), created_by=by
    )
    return key, token


def revoke_keys(keys: QuerySet[ApiKey], *, by: str) -> int:
    return keys.filter(revoked_at=None).update(revoked_at=timezone.now(), revoked_by=by)


def find_key(token: str) -> ApiKey | None:
    keys = ApiKey.objects.select_related("source")
    return keys.filter(digest=ApiKey.digest_of(token), revoked_at=None).first()
