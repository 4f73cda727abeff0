"""What every one of a patient's pages shares: the link, the language and the headers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import translation
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from interventions.messages.recipients import went_to_their_address
from interventions.models import PatientLink
from interventions.self_service.languages import language_of, translated
from interventions.self_service.links import find_link
from interventions.self_service.showing import Visit, is_sensitive, visits_of
from scheduling.models import Clinic

HEADERS = {"Referrer-Policy": "no-referrer", "X-Robots-Tag": "noindex, nofollow, noarchive"}


@dataclass(frozen=True)
class Opened:
    """A request that came with a live link."""

    request: HttpRequest
    link: PatientLink
    secret: str

    @property
    def posted(self) -> QueryDict | None:
        return self.request.POST if self.request.method == "POST" else None

    @cached_property
    def visits(self) -> list[Visit]:
        return visits_of(self.link)

    @cached_property
    def clinics(self) -> list[Clinic]:
        named = [each.appointment.clinic for each in self.visits]
        return named or ([self.link.offer.visit.clinic] if self.link.offer else [])

    @property
    def phones(self) -> list[str]:
        return sorted({clinic.phone for clinic in self.clinics} - {""})

    @property
    def given_name(self) -> str:
        """So that a carer knows whose page it is. With a sensitive clinic, not even that."""
        return "" if any(map(is_sensitive, self.clinics)) else self.link.patient.given_name

    @cached_property
    def own_language(self) -> str:
        return language_of(self.link.patient)

    @property
    def language(self) -> str:
        asked = self.request.GET.get("lang", "")
        return asked if asked in (*translated(), settings.LANGUAGE_CODE) else self.own_language

    @property
    def other_language(self) -> str:
        both = {self.own_language, settings.LANGUAGE_CODE} - {self.language}
        return min(both, default="")

    @property
    def query(self) -> str:
        """No cookie is set, so a choice of language goes from address to address."""
        return "" if self.language == self.own_language else f"?lang={self.language}"

    @property
    def home(self) -> str:
        return reverse("own:page", args=[self.secret]) + self.query

    def show(self, template: str, status: int = 200, **context: Any) -> HttpResponse:
        return _render(template, status, opened=self, **context)

    def go_home(self, anchor: str = "") -> HttpResponse:
        return redirect(self.home + anchor)


def by_link(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """The secret in the address is what another site lacks, so no CSRF cookie is needed."""

    @csrf_exempt
    @never_cache
    @require_http_methods(["GET", "HEAD", "POST"])
    @wraps(view)
    def opening(request: HttpRequest, secret: str, **parts: Any) -> HttpResponse:
        if opened := _open(request, secret):
            with translation.override(opened.language):
                response = view(opened, **parts)
        else:
            asked = translation.get_language_from_request(request)
            with translation.override(asked if asked in translated() else settings.LANGUAGE_CODE):
                response = _render("expired", 404)
        for name, value in HEADERS.items():
            response[name] = value
        return response

    return opening


def _open(request: HttpRequest, secret: str) -> Opened | None:
    """A link that never was looks like one that has stopped working, for whatever reason."""
    link = find_link(secret)
    if not link or link.patient.records().filter(deceased=True).exists():
        return None
    if link.message and link.message.address and not went_to_their_address(link.message):
        return None
    opened = Opened(request, link, secret)
    return opened if opened.clinics else None


def _render(template: str, status: int, **context: Any) -> HttpResponse:
    return HttpResponse(render_to_string(f"self_service/{template}.html", context), status=status)
