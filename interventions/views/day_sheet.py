"""One clinic's day, on which the front desk marks who came. It shows no risk."""

from datetime import date, timedelta

from django.contrib import messages
from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from interventions.models import FollowUp
from interventions.views import sheets
from interventions.views.pages import asked_date, needs, page_of_patients, remembered
from scheduling import outcomes
from scheduling.admin.base import actor
from scheduling.clock import local_date
from scheduling.models import Appointment, Clinic, EngagementEvent
from scheduling.statuses import ABSENT, BOOKED, CALLED_OFF, CAME, Status

MARKS = {
    Status.ATTENDED.value: gettext_lazy("Attended"),
    Status.ATTENDED_LATE.value: gettext_lazy("Late"),
    Status.NO_SHOW.value: gettext_lazy("Missed"),
}


def day_sheet(request: HttpRequest) -> HttpResponse:
    clinics = list(Clinic.objects.visible_to(request.user))
    if not (clinic := remembered(request, "clinic", clinics) or next(iter(clinics), None)):
        return page_of_patients(request, "day_sheet", _("Day sheet"), [])
    day = asked_date(request) or _today(clinic)
    visits = list(_visits(clinic, day))
    return page_of_patients(
        request,
        "day_sheet",
        _("Day sheet"),
        [visit.patient_id for visit in visits],
        clinics=clinics,
        clinic=clinic,
        day=day,
        before=day - timedelta(days=1),
        after=day + timedelta(days=1),
        visits=[visit for visit in visits if visit.status not in CALLED_OFF],
        called_off=[visit for visit in visits if visit.status in CALLED_OFF],
        tally=_tally(clinic, day),
        marks=MARKS if day <= _today(clinic) else {},
    )


@require_POST
@needs("scheduling.change_appointment")
def mark(request: HttpRequest, pk: int) -> HttpResponse:
    visit = get_object_or_404(Appointment.objects.visible_to(request.user), pk=pk)
    status, was, problem = request.POST.get("status"), request.POST.get("was", ""), ""
    if status not in (*MARKS, BOOKED):
        raise Http404
    try:
        outcomes.mark(visit, status, was=was, by=actor(request))
    except outcomes.CannotMark as refusal:
        problem = str(refusal)
    if "HX-Request" in request.headers:
        context = {"visit": visit, "marks": MARKS, "problem": problem}
        context["tally"] = _tally(visit.clinic, visit.day)
        return render(request, "interventions/day_sheet/marked.html", context)
    if problem:
        messages.warning(request, problem)
    query = {"clinic": visit.clinic_id, "date": str(visit.day)}
    return redirect(reverse("admin:interventions_daysheet_changelist", query=query))


def sheet(request: HttpRequest, clinic: int, form: str) -> HttpResponse:
    chosen = get_object_or_404(Clinic.objects.visible_to(request.user), pk=clinic)
    day = asked_date(request) or _today(chosen)
    visits = _visits(chosen, day).exclude(status__in=CALLED_OFF).exclude(patient__deceased=True)
    rows = [
        [
            visit.time,
            *sheets.patient_cells(visit.patient),
            visit.provider,
            visit.visit_type,
            _("Yes") if visit.patient.interpreter else "",
            "" if visit.status == BOOKED else visit.get_status_display(),
        ]
        for visit in visits
    ]
    columns = [
        _("Time"),
        *sheets.patient_columns(),
        _("With"),
        _("Visit type"),
        _("Interpreter"),
        _("Outcome"),
    ]
    patients = [visit.patient_id for visit in visits]
    with timezone.override(chosen.timezone):
        return sheets.Sheet(_("Day sheet"), f"{chosen}, {day}", columns, rows, patients).response(
            request, form
        )


def _today(clinic: Clinic) -> date:
    return local_date(timezone.now(), clinic.timezone)


def _visits(clinic: Clinic, day: date) -> QuerySet[Appointment]:
    this = OuterRef("pk")
    confirmed = EngagementEvent.objects.filter(
        appointment=this, kind=EngagementEvent.Kind.CONFIRMED
    )
    requests = FollowUp.objects.filter(appointment=this).exclude(closed_as=FollowUp.Closure.DROPPED)
    visits = clinic.appointments.filter(day=day).exclude(status=Status.ENTERED_IN_ERROR)
    return (
        visits.annotate(
            is_confirmed=Exists(confirmed), request=Subquery(requests.values("kind")[:1])
        )
        .select_related("patient", "provider", "visit_type")
        .order_by("start", "patient__family_name", "pk")
    )


def _tally(clinic: Clinic, day: date) -> dict[str, int]:
    statuses = list(clinic.appointments.filter(day=day).values_list("status", flat=True))
    kinds = {"came": CAME, "missed": ABSENT, "unmarked": [BOOKED]}
    return {name: sum(status in kind for status in statuses) for name, kind in kinds.items()}
