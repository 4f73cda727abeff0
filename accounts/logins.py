"""Puts logins in the audit log, and tells who is locked out."""

from importlib import import_module
from typing import Any

from axes.models import AccessAttempt
from axes.signals import user_locked_out
from django.conf import settings
from django.contrib.auth import signals
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.dispatch import receiver
from django.http import HttpRequest
from django.utils import timezone

from accounts import sessions
from scheduling import audit
from scheduling.audit import Action


def lockouts() -> QuerySet[AccessAttempt]:
    locked: QuerySet = AccessAttempt.objects.filter(
        failures_since_start__gte=settings.AXES_FAILURE_LIMIT,
        attempt_time__gte=timezone.now() - settings.AXES_COOLOFF_TIME,
    )
    return locked


@receiver(signals.user_logged_in)
def logged_in(request: HttpRequest, user: User, **kwargs: Any) -> None:
    sessions.begin(request.session)
    # An old session can hold a message that names a patient.
    import_module(settings.SESSION_ENGINE).SessionStore.clear_expired()
    audit.record(Action.LOGGED_IN, "Password accepted", by=user.username)


@receiver(signals.user_logged_out)
def logged_out(request: HttpRequest, user: User | None, **kwargs: Any) -> None:
    if user:
        why = "Session ran out" if request.session.get(sessions.RAN_OUT) else "Chose to log out"
        audit.record(Action.LOGGED_OUT, why, by=user.username)


@receiver(signals.user_login_failed)
def login_failed(credentials: dict[str, Any], **kwargs: Any) -> None:
    audit.record(Action.LOGIN_FAILED, "Password not accepted", by=_known(credentials["username"]))


@receiver(user_locked_out)
def locked_out(username: str, **kwargs: Any) -> None:
    audit.record(Action.LOCKED_OUT, "Too many wrong passwords", by=_known(username))


def _known(username: str) -> str:
    # People type their password in the wrong box, and the log can't be edited.
    return username if User.objects.filter(username=username).exists() else "Unknown username"
