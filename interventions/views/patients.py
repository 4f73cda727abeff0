"""Finding a patient, and talking to one who is not being called from a list."""

from contextlib import suppress

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from interventions import calls, claims
from interventions.cards import Card
from interventions.list_changes import CannotChange, add_to_list
from interventions.lookup import MOST_FOUND, look_up
from interventions.models import Intervention
from interventions.views.call_form import CallForm
from interventions.views.pages import needs, page_of_patients, same_view, staff_member
from scheduling.models import Appointment, Patient

LONGEST_QUERY = 100
PATIENT_PAGE = "admin:interventions_patientsearch_change"


def search(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        # Kept in the session, because an address ends up in logs and the browser's history.
        request.session["search"] = request.POST.get("q", "").replace("\0", "")[:LONGEST_QUERY]
        return redirect(f"{request.path}?results")
    query = request.session.get("search", "").strip() if "results" in request.GET else ""
    found = look_up(query, request.user) if query else []
    return page_of_patients(
        request,
        "search",
        _("Find a patient"),
        [each.patient.pk for each in found[:MOST_FOUND]],
        query=query,
        found=found[:MOST_FOUND],
        has_more=len(found) > MOST_FOUND,
        longest_query=LONGEST_QUERY,
    )


def patient(request: HttpRequest, pk: int) -> HttpResponse:
    may_record = request.user.has_perm("interventions.add_intervention")
    if request.method == "POST" and not may_record:
        raise PermissionDenied
    card = _card(request, pk)
    is_inbound = "ring" not in request.GET or not card.may_be_rung
    to_rebook = same_view(request, "rebooking") if card.about else None
    with timezone.override(card.clinic.timezone):
        form = CallForm(card, request.POST or None, is_inbound=is_inbound)
        if form.is_valid():
            try:
                with suppress(calls.AlreadyRecorded):
                    _record(card, form.call(), request)
            except claims.CannotCall as refusal:
                form.add_error(None, str(refusal))
            else:
                messages.success(request, _("The call with %s is saved.") % card.patient)
                return redirect(to_rebook) if to_rebook else redirect(PATIENT_PAGE, pk)
        return page_of_patients(
            request,
            "patient",
            _("Patient"),
            [pk],
            card=card,
            to_rebook=to_rebook,
            form=form if may_record else None,
            undoable=calls.undoable_call(staff_member(request)),
        ).render()


@require_POST
@needs("interventions.add_listchange")
def add(request: HttpRequest, pk: int) -> HttpResponse:
    visits = {str(visit.pk): visit for visit in _card(request, pk).listable}
    try:
        if not (visit := visits.get(request.POST.get("visit", ""))):
            raise CannotChange(_("That visit is on the list already, or is no longer booked."))
        item = add_to_list(visit, request.POST.get("reason", ""), by=staff_member(request))
    except CannotChange as refusal:
        messages.warning(request, str(refusal))
    else:
        messages.success(request, _("Added to the list of %s.") % item.team)
    return redirect(PATIENT_PAGE, pk)


@require_POST
@needs("interventions.add_intervention")
def undo(request: HttpRequest, pk: int) -> HttpResponse:
    call = get_object_or_404(Intervention.objects.visible_to(request.user), pk=pk)
    try:
        calls.undo_call(call, by=staff_member(request))
    except claims.CannotCall as refusal:
        messages.warning(request, str(refusal))
        return redirect(PATIENT_PAGE, call.patient_id)
    messages.success(request, _("The call was undone."))
    if (
        call.is_inbound
        or not call.item
        or not request.user.has_perm("interventions.change_workitem")
    ):
        return redirect(PATIENT_PAGE, call.patient_id)
    # Most likely the wrong button was pressed, and the right one comes next.
    with suppress(claims.CannotCall):
        claims.claim(call.item, by=staff_member(request))
    return redirect("admin:interventions_workitem_change", call.item_id)


def _card(request: HttpRequest, pk: int) -> Card:
    patient = get_object_or_404(Patient, pk=pk)
    visits = Appointment.objects.visible_to(request.user)
    if not visits.filter(patient__in=patient.records()).exists():
        raise Http404
    about = request.GET.get("about", "")
    clinic = int(about) if about.isdecimal() and len(about) < 10 else None
    return Card(patient.survivor or patient, request.user, about=clinic)


def _record(card: Card, call: calls.Call, request: HttpRequest) -> None:
    """A call that settles all that a list was going to ask finishes their place on it."""
    for entry in card.waiting_on:
        if {visit.appointment for visit in entry.to_call_about} <= call.answers.keys():
            with suppress(claims.CannotCall):
                calls.record_call(entry.item, call, by=staff_member(request))
                return
    clinics = [] if call.answers else [card.clinic]
    calls.record_unlisted_call(card.patient, clinics, call, by=staff_member(request))
