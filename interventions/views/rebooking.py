"""Recent misses to rebook."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from interventions.list_changes import CannotChange, settle_miss
from interventions.models import Intervention
from interventions.phones import numbers_by_person
from interventions.rebooking import RECENT, calls_since, misses_to_rebook
from interventions.views import sheets
from interventions.views.pages import (
    chosen_clinics,
    needs,
    page_of_patients,
    paged,
    same_view,
    staff_member,
)
from scheduling.models import Appointment
from scheduling.statuses import ABSENT


def to_rebook(request: HttpRequest) -> HttpResponse:
    clinics, picker = chosen_clinics(request)
    page = paged(request, misses_to_rebook(clinics))
    calls = calls_since(page, Intervention.objects.standing().visible_to(request.user))
    return page_of_patients(
        request,
        "rebooking",
        _("To rebook"),
        [miss.patient_id for miss in page],
        page=page,
        rows=[(miss, calls.get(miss.pk)) for miss in page],
        days=RECENT.days,
        **picker,
    )


@require_POST
@needs("interventions.add_listchange")
def settle(request: HttpRequest, pk: int) -> HttpResponse:
    miss = get_object_or_404(Appointment.objects.visible_to(request.user), pk=pk, status__in=ABSENT)
    try:
        settle_miss(miss, request.POST.get("reason", ""), by=staff_member(request))
    except CannotChange as refusal:
        messages.warning(request, str(refusal))
    else:
        messages.success(request, _("%s is off the list.") % miss.patient)
    return redirect(same_view(request, "rebooking"))


def sheet(request: HttpRequest, form: str) -> HttpResponse:
    clinics, picker = chosen_clinics(request)
    misses = misses_to_rebook(clinics)
    numbers = numbers_by_person(miss.patient for miss in misses)
    calls = calls_since(misses, Intervention.objects.standing().visible_to(request.user))
    rows = [
        [
            *sheets.patient_cells(miss.patient),
            sheets.phones_cell(numbers[miss.patient.person_id], miss.clinic.country),
            sheets.visit_cell(miss),
            miss.provider,
            calls.get(miss.pk),
        ]
        for miss in misses
    ]
    columns = [*sheets.patient_columns(), _("Phone"), _("Missed"), _("With"), _("Last call")]
    patients = [miss.patient_id for miss in misses]
    subtitle = str(picker["clinic"] or _("All my clinics"))
    return sheets.Sheet(_("To rebook"), subtitle, columns, rows, patients).response(request, form)
