"""The times to offer on a call card. It is fetched only once the patient asks to move."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from interventions.new_times import ranking_for
from interventions.views.pages import needs, page_of_patients
from scheduling.models import Appointment
from scheduling.statuses import Status

MOST_SUGGESTED = 3


@needs("interventions.add_intervention")
def new_times(request: HttpRequest, pk: int) -> HttpResponse:
    visit = get_object_or_404(Appointment.objects.visible_to(request.user), pk=pk)
    if visit.status != Status.BOOKED or not (ranking := ranking_for(visit)).times:
        return HttpResponse()
    soonest, *later = ranking.times
    better = [time for time in later if time.is_clearly_better and time.rank <= MOST_SUGGESTED]
    others = [time for time in later if time not in better]
    asked = request.GET.get("chosen")
    chosen = next((time for time in ranking.times if str(time.slot["pk"]) == asked), None)
    with timezone.override(visit.clinic.timezone):
        return page_of_patients(
            request,
            "card/new_times",
            _("Better times"),
            [visit.patient_id],
            visit=visit,
            ranking=ranking,
            suggested=[soonest, *sorted(better, key=lambda time: time.rank)],
            others=others,
            chosen=chosen,
        ).render()
