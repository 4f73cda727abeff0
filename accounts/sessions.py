"""Ends a session that has been left alone, has lasted too long, or may be in the wrong hands."""

import time

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.models import User
from django.contrib.sessions.backends.base import SessionBase
from django.contrib.sessions.models import Session
from django.http import HttpRequest
from django.utils.translation import gettext as _

BEGAN, ACTIVE, RAN_OUT = "began_at", "active_at", "ran_out"


def idle_seconds() -> int:
    return int(settings.IDLE_MINUTES * 60)


def seconds_between_notes() -> int:
    """Activity is noted only this often, which spares most pages a write."""
    return idle_seconds() // 30


def begin(session: SessionBase) -> None:
    session[BEGAN] = session[ACTIVE] = time.time()


def has_run_out(session: SessionBase) -> bool:
    now = time.time()
    # Both the page and the server note activity late, and neither should cut anyone short.
    is_idle = now - session.get(ACTIVE, 0) > idle_seconds() + 2 * seconds_between_notes()
    return bool(is_idle or now - session.get(BEGAN, 0) > settings.SESSION_COOKIE_AGE)


def note_activity(session: SessionBase) -> None:
    if time.time() - session[ACTIVE] >= seconds_between_notes():
        session[ACTIVE] = time.time()


def end(request: HttpRequest) -> None:
    request.session[RAN_OUT] = True
    auth.logout(request)
    messages.info(request, _("Your session ran out. Log in to go on where you were."))


def end_all(user: User) -> None:
    for session in Session.objects.all():
        if session.get_decoded().get(auth.SESSION_KEY) == str(user.pk):
            session.delete()
