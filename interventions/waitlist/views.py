"""The waitlist's pages for staff."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Prefetch
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from interventions.models import FreedSlot, Offer, WaitlistEntry
from interventions.views.pages import (
    chosen_clinics,
    needs,
    page_of_patients,
    paged,
    same_view,
    staff_member,
)
from interventions.waitlist import offers
from interventions.waitlist.candidates import with_booked_day
from interventions.waitlist.entries import remove_entry, save_entry
from interventions.waitlist.forms import EntryForm
from scheduling.admin.base import actor
from scheduling.clock import local_date
from scheduling.models import Appointment, Clinic, Patient

CHANGE = "interventions.change_waitlistentry"


def waiting(request: HttpRequest) -> HttpResponse:
    clinics, picker = chosen_clinics(request)
    entries = with_booked_day(WaitlistEntry.objects.waiting().filter(clinic__in=clinics).in_turn())
    live = Prefetch("offers", Offer.objects.live().with_details(), to_attr="live_offers")
    entries = entries.select_related("patient", "clinic", "provider", "visit_type")
    page = paged(request, entries.prefetch_related(live))
    patients = [entry.patient_id for entry in page]
    return page_of_patients(
        request, "waitlist/waiting", _("Waitlist"), patients, page=page, **picker
    )


def freed(request: HttpRequest) -> HttpResponse:
    clinics, picker = chosen_clinics(request)
    slots = FreedSlot.objects.filter(
        appointment__clinic__in=clinics, appointment__start__gt=timezone.now()
    ).exclude(state=FreedSlot.State.WITHDRAWN)
    slots = slots.select_related(
        *(f"appointment__{n}" for n in ("clinic", "provider", "visit_type"))
    )
    made = Prefetch("offers", Offer.objects.select_related("entry__patient").order_by("pk"))
    page = paged(request, slots.prefetch_related(made).order_by("appointment__start", "pk"))
    patients = [offer.entry.patient_id for slot in page for offer in slot.offers.all()]
    return page_of_patients(request, "waitlist/freed", _("Waitlist"), patients, page=page, **picker)


@needs("interventions.add_waitlistentry")
def add(request: HttpRequest, pk: int) -> HttpResponse:
    patient = get_object_or_404(Patient, pk=pk)
    visits = Appointment.objects.visible_to(request.user).filter(patient__in=patient.records())
    if not (latest := visits.order_by("day").last()):
        raise Http404
    clinics = list(Clinic.objects.visible_to(request.user))
    asked = request.GET.get("clinic", str(latest.clinic_id))
    if not (clinic := next((each for each in clinics if str(each.pk) == asked), None)):
        raise Http404
    today = local_date(timezone.now(), clinic.timezone)
    entry = WaitlistEntry(patient=patient, clinic=clinic, waiting_since=today)
    return _edit(request, entry, _("Add to the waitlist"), clinics)


@needs(CHANGE)
def change(request: HttpRequest, pk: int) -> HttpResponse:
    entry = get_object_or_404(WaitlistEntry.objects.visible_to(request.user).waiting(), pk=pk)
    return _edit(request, entry, _("Waitlist entry"), [])


@require_POST
@needs(CHANGE)
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    entry = get_object_or_404(WaitlistEntry.objects.visible_to(request.user), pk=pk)
    remove_entry(entry, by=actor(request))
    messages.success(request, _("%s is off the waitlist.") % entry.patient)
    return redirect(same_view(request, "waitlistentry"))


@require_POST
@needs(CHANGE)
def answer(request: HttpRequest, pk: int) -> HttpResponse:
    """What a patient said on the phone."""
    offer = get_object_or_404(Offer.objects.visible_to(request.user), pk=pk)
    said = {"patient": offer.entry.patient, "when": offer.visit.when}
    if request.POST.get("answer") == "decline":
        offers.decline(offer, by=staff_member(request))
        messages.success(request, _("%(patient)s does not want %(when)s.") % said)
    elif request.POST.get("answer") != "accept":
        raise Http404
    elif offers.accept(offer, by=staff_member(request)):
        text = _("%(when)s goes to %(patient)s. Now book it in the scheduling system.")
        messages.success(request, text % said)
    else:
        text = _("%(when)s is no longer on offer. Tell %(patient)s that it has gone.")
        messages.warning(request, text % said)
    return redirect(
        same_view(request, "followup" if "follow_ups" in request.POST else "waitlistentry")
    )


def _edit(
    request: HttpRequest, entry: WaitlistEntry, title: str, clinics: list[Clinic]
) -> HttpResponse:
    form = EntryForm(request.POST if request.method == "POST" else None, entry)
    if form.is_valid():
        try:
            save_entry(entry, by=actor(request))
        except ValidationError as refusal:
            form.add_error(None, refusal)
        else:
            messages.success(request, _("%s is on the waitlist.") % entry.patient)
            return redirect(same_view(request, "waitlistentry"))
    return page_of_patients(
        request,
        "waitlist/entry",
        title,
        [entry.patient_id],
        entry=entry,
        form=form,
        clinics=clinics,
    )
