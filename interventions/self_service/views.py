"""A patient's pages about their visits. Only a POST changes anything."""

from collections.abc import Callable
from functools import wraps

from django.http import HttpResponse
from django.utils.translation import gettext as _

from interventions.models.self_service import Via
from interventions.self_service import answers
from interventions.self_service.calendar import as_calendar
from interventions.self_service.forms import HelpForm, MoveForm
from interventions.self_service.offer_views import show_offer
from interventions.self_service.opening import Opened, by_link
from interventions.self_service.showing import Visit
from scheduling.downloads import attachment


def about_a_visit(view: Callable[[Opened, Visit], HttpResponse]) -> Callable[..., HttpResponse]:
    """The address names one slot, so a page left open never answers for its successor."""

    @by_link
    @wraps(view)
    def checked(opened: Opened, pk: int) -> HttpResponse:
        visit = next((each for each in opened.visits if each.appointment.pk == pk), None)
        is_post = opened.request.method == "POST"
        if not is_post and not (visit and visit.may_answer):
            return opened.go_home()
        try:
            if visit:
                return view(opened, visit)
            refusal = _("This appointment has changed or passed, so nothing was sent.")
        except answers.CannotAnswer as error:
            refusal = str(error)
        return opened.show("visits", 409, refusal=refusal)

    return checked


@by_link
def page(opened: Opened) -> HttpResponse:
    if opened.link.offer and not opened.visits:
        return show_offer(opened, opened.link.offer)
    return opened.show("visits")


@about_a_visit
def confirm(opened: Opened, visit: Visit) -> HttpResponse:
    if opened.request.method == "POST":
        answers.confirm(visit.appointment, via=Via.LINK)
    return _back_to(opened, visit)


@about_a_visit
def cancel(opened: Opened, visit: Visit) -> HttpResponse:
    if opened.request.method != "POST":
        return opened.show("cancel", visit=visit)
    answers.ask_to_cancel(visit.appointment, via=Via.LINK)
    return _back_to(opened, visit)


@about_a_visit
def move(opened: Opened, visit: Visit) -> HttpResponse:
    form = MoveForm(opened.posted)
    if not form.is_valid():
        return opened.show("move", 400 if form.errors else 200, visit=visit, form=form)
    answers.ask_to_move(visit.appointment, via=Via.LINK, wishes=form.cleaned_data["note"])
    return _back_to(opened, visit)


@about_a_visit
def help(opened: Opened, visit: Visit) -> HttpResponse:
    form = HelpForm(opened.posted)
    if not form.is_valid():
        return opened.show("help", 400 if form.errors else 200, visit=visit, form=form)
    asked = form.cleaned_data
    answers.ask_for_help(visit.appointment, asked["kinds"], asked["note"])
    return _back_to(opened, visit)


@about_a_visit
def calendar(opened: Opened, visit: Visit) -> HttpResponse:
    if not visit.is_expected:
        return opened.go_home()
    return attachment(as_calendar(visit), "appointment.ics")


def _back_to(opened: Opened, visit: Visit) -> HttpResponse:
    return opened.go_home(f"#visit-{visit.appointment.pk}" if len(opened.visits) > 1 else "")
