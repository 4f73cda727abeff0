"""What calls and patients have left to do."""

from datetime import timedelta

from django.contrib import messages
from django.db.models import Case, Q, When
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from interventions import follow_ups
from interventions.models import FollowUp
from interventions.models.follow_ups import FollowUpQuerySet
from interventions.views import sheets
from interventions.views.pages import (
    chosen_clinics,
    needs,
    page_of_patients,
    paged,
    same_view,
    staff_member,
)
from scheduling.clock import local_date

CLOSED_SHOWN_FOR = timedelta(days=7)
RELATED = (
    *("patient", "intervention__made_by", "appointment__clinic", "clinic"),
    *(f"offer__slot__appointment__{name}" for name in ("clinic", "provider", "visit_type")),
    "offer__entry",
)


def to_do(request: HttpRequest) -> HttpResponse:
    clinics, picker = chosen_clinics(request)
    theirs = FollowUp.objects.filter(clinic__in=clinics).with_note_for(request.user)
    shows_closed = "closed" in request.GET
    if shows_closed:
        lately = theirs.filter(closed_at__gt=timezone.now() - CLOSED_SHOWN_FOR)
        shown = lately.select_related(*RELATED, "closed_by").order_by("-closed_at", "pk")
    else:
        shown = _oldest_first(theirs.open())
    page = paged(request, shown)
    return page_of_patients(
        request,
        "follow_ups",
        _("Follow-ups"),
        [each.patient_id for each in page],
        page=page,
        shows_closed=shows_closed,
        **picker,
    )


@require_POST
@needs("interventions.change_followup")
def change(request: HttpRequest, pk: int) -> HttpResponse:
    follow_up = get_object_or_404(FollowUp.objects.visible_to(request.user), pk=pk)
    said = {"patient": follow_up.patient, "task": str(follow_up).lower()}
    if (state := request.POST.get("state")) in FollowUp.Closure.values:
        if follow_ups.close(follow_up, state, by=staff_member(request)):
            messages.success(request, _("Closed for %(patient)s: %(task)s.") % said)
        else:
            text = _("This had closed already for %(patient)s: %(task)s. Check their latest call.")
            messages.warning(request, text % said)
    elif state == "open" and not follow_up.can_reopen:
        messages.warning(request, _("That offer has ended, so this stays closed."))
    elif state == "open":
        follow_ups.reopen(follow_up, by=staff_member(request))
        messages.success(request, _("Open again for %(patient)s: %(task)s.") % said)
    else:
        raise Http404
    return redirect(same_view(request, "followup"))


def sheet(request: HttpRequest, form: str) -> HttpResponse:
    clinics, picker = chosen_clinics(request)
    theirs = FollowUp.objects.filter(clinic__in=clinics).with_note_for(request.user)
    shown = _oldest_first(theirs.open())
    rows = [
        [
            each,
            *sheets.patient_cells(each.patient),
            sheets.visit_cell(visit) if visit else each.clinic,
            local_date(each.asked_at, each.clinic.timezone),
            ". ".join(filter(None, [each.new_time, each.note])),
        ]
        for each in shown
        for visit in [each.offer.visit if each.offer else each.appointment]
    ]
    columns = [_("To do"), *sheets.patient_columns(), _("Visit"), _("Since"), _("Note")]
    patients = [each.patient_id for each in shown]
    subtitle = str(picker["clinic"] or _("All my clinics"))
    return sheets.Sheet(_("Follow-ups"), subtitle, columns, rows, patients).response(request, form)


def _oldest_first(some: FollowUpQuerySet) -> FollowUpQuerySet:
    """But freed slots come before the rest, because they last only hours."""
    is_fleeting = Q(kind__in=[FollowUp.Kind.OFFER, FollowUp.Kind.BOOK])
    return some.select_related(*RELATED).order_by(
        Case(When(is_fleeting, then=0), default=1), "asked_at", "pk"
    )
