"""What the page's idle timer calls."""

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts import sessions


def next_page(request: HttpRequest) -> str:
    asked = request.GET.get("next", "")
    is_ours = asked.startswith("/") and url_has_allowed_host_and_scheme(asked, allowed_hosts=None)
    return asked if is_ours else reverse("admin:index")


@never_cache
def still_here(request: HttpRequest) -> HttpResponse:
    """The middleware has noted it."""
    return HttpResponse(status=204 if request.user.is_authenticated else 401)


@require_POST
def ran_out(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated:
        sessions.end(request)
    return redirect_to_login(next_page(request))
