"""What the pages for callers and the front desk share."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from typing import Any, TypeVar, cast

from django.contrib.auth.decorators import permission_required
from django.contrib.auth.models import AbstractBaseUser
from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest
from django.template.response import TemplateResponse
from django.urls import reverse

from scheduling import audit
from scheduling.admin.base import actor, admin_page
from scheduling.models import Clinic

PAGE_ROWS = 50
M = TypeVar("M", bound=Model)


def needs(permission: str) -> Any:
    return permission_required(permission, raise_exception=True)


def staff_member(request: HttpRequest) -> AbstractBaseUser:
    return cast(AbstractBaseUser, request.user)


def page_of_patients(
    request: HttpRequest, template: str, title: Any, patients: Iterable[int], **context: Any
) -> TemplateResponse:
    """Logs who was shown."""
    if patients := list(patients):
        audit.record(audit.Action.VIEWED, str(title), by=actor(request), patients=patients)
    return admin_page(request, f"interventions/{template}.html", str(title), **context)


def remembered(request: HttpRequest, name: str, choices: Sequence[M]) -> M | None:
    """The one asked for in the address, or else the one last asked for."""
    by_id = {str(choice.pk): choice for choice in choices}
    if (asked := request.GET.get(name)) is not None:
        if asked and asked not in by_id:
            raise Http404
        if request.session.get(name) != asked:
            request.session[name] = asked
    return by_id.get(request.session.get(name, ""))


def chosen_clinics(request: HttpRequest) -> tuple[QuerySet[Clinic], dict[str, Any]]:
    """One of the user's clinics or all of them, and what the picker needs."""
    theirs = Clinic.objects.visible_to(request.user)
    clinic = remembered(request, "only", list(theirs))
    # Links name the choice too, because another tab can change the one that is remembered.
    picker = {"clinics": theirs, "clinic": clinic, "only": clinic.pk if clinic else ""}
    return theirs.filter(pk=clinic.pk) if clinic else theirs, picker


def same_view(request: HttpRequest, page: str) -> str:
    """The address of a list, at the clinic, tab and page from which the request came."""
    query = {name: request.GET[name] for name in ("only", "closed", "page") if name in request.GET}
    return reverse(f"admin:interventions_{page}_changelist", query=query)


def asked_date(request: HttpRequest) -> date | None:
    with suppress(ValueError):
        if 1900 < (day := date.fromisoformat(request.GET.get("date", ""))).year < 2200:
            return day
    return None


def paged(request: HttpRequest, rows: Any) -> Page:
    return Paginator(rows, PAGE_ROWS).get_page(request.GET.get("page"))
