"""Stands in front of every staff page, so that no page can forget to."""

from typing import Any

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from accounts import sessions, two_factor
from scheduling.middleware import View


def guard_staff_pages(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path.startswith(reverse("admin:index")) and request.user.is_authenticated:
            if sessions.has_run_out(request.session):
                sessions.end(request)
            elif (step := _next_step(request.user)) and request.path not in _open_before(step):
                return redirect_to_login(request.get_full_path(), step)
            # A page that polls doesn't show that anyone is there.
            elif "HX-Request" not in request.headers:
                sessions.note_activity(request.session)
        return get_response(request)

    return middleware


def _next_step(user: Any) -> str | None:
    """What is still to do after the password."""
    if user.is_verified():
        return None
    if two_factor.is_on(user):
        return "enter_code"
    return "set_up_two_factor" if settings.REQUIRE_TWO_FACTOR else None


def _open_before(step: str) -> list[str]:
    return [reverse(name) for name in (step, "admin:logout", "session_ran_out")]
