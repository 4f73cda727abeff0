"""The one rule for who may be called about a visit. Routing, display and claims all ask here."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db.models import BigIntegerField, Case, Exists, OuterRef, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce

from interventions.models import Answer, ClinicRules, Decision, Intervention, Team, WorkItem
from interventions.queues import Reason
from scheduling.bulk import Among
from scheduling.clock import first_instant, local_date
from scheduling.models import Appointment, EngagementEvent, OptOut, Outcome, PatientRevision
from scheduling.statuses import Status


def with_exclusion(appointments: Iterable[int], team: Team, moment: datetime) -> QuerySet:
    """Annotates each with its `person`, and the `exclusion` that applied then, or else null."""
    today = local_date(moment, team.timezone)
    settled_by = today - timedelta(days=team.settle_days)
    visit, outcomes = OuterRef("pk"), Outcome.objects.known_at(moment)
    calls = Intervention.objects.filter(made_at__lt=moment)
    details = PatientRevision.objects.known_at(moment)
    confirmations = EngagementEvent.objects.filter(
        kind=EngagementEvent.Kind.CONFIRMED, known_from__lt=moment
    )
    excluded_types = ClinicRules.excluded_visit_types.through.objects.filter(
        clinicrules__clinic=OuterRef("clinic"), visittype=OuterRef("visit_type")
    )
    just_moved = outcomes.filter(
        appointment=OuterRef("previous"),
        known_from__gte=first_instant(settled_by + timedelta(days=1), team.timezone),
    )
    replacements = Appointment.objects.filter(
        ~Q(external_id=OuterRef("external_id")),
        rescheduled_from__gt="",
        rescheduled_from=OuterRef("external_id"),
        source=OuterRef("source"),
        known_from__lt=moment,
    ).exclude(status=Status.ENTERED_IN_ERROR)
    wrong_number = calls.filter(
        result=Intervention.Result.WRONG_NUMBER, phone=OuterRef("patient__phone")
    ).exclude(phone="")
    just_reached = calls.filter(
        item__team=team,
        result=Intervention.Result.REACHED,
        made_at__gt=moment - timedelta(days=team.cooldown_days),
    )
    finished = Decision.objects.filter(appointment=visit, item__state=WorkItem.State.DONE).exclude(
        item__interventions__made_at__gte=moment
    )

    rules = {
        Reason.DECEASED: _of_any_record(details.filter(deceased=True)),
        Reason.OPTED_OUT: _of_any_record(details.filter(do_not_contact=True))
        | _of_any_record(OptOut.objects.known_at(moment)),
        Reason.NOT_BOOKED: Exists(outcomes.filter(appointment=visit)) | Exists(replacements),
        Reason.PAST: Q(day__lt=today) | Q(start__lt=moment),
        Reason.OTHER_TEAM: ~Q(clinic__in=team.clinics()),
        Reason.CHANGE_REQUESTED: Exists(
            Answer.objects.requests().filter(appointment=visit, intervention__made_at__lt=moment)
        ),
        Reason.CONFIRMED: Exists(confirmations.filter(appointment=visit)),
        Reason.VISIT_TYPE: Exists(excluded_types),
        Reason.JUST_BOOKED: Q(booked_on__gt=settled_by) | Exists(just_moved),
        Reason.JUST_REACHED: _of_any_record(just_reached, "item__patient"),
        Reason.TRIED: Exists(finished),
        Reason.WRONG_NUMBER: _of_any_record(wrong_number, "item__patient"),
        Reason.SHADOW: Exists(Team.objects.filter(pk=team.pk, is_shadow=True)),
    }
    return Appointment.objects.filter(Among("pk", appointments)).annotate(
        person=Coalesce("patient__survivor", "patient", output_field=BigIntegerField()),
        exclusion=Case(*(When(rule, then=Value(reason.value)) for reason, rule in rules.items())),
    )


def _of_any_record(facts: QuerySet, patient: str = "patient") -> Q:
    """Among a person's merged records, the stricter wins."""
    return Q(Exists(facts.filter(**{patient: OuterRef("person")}))) | Q(
        Exists(facts.filter(**{f"{patient}__survivor": OuterRef("person")}))
    )
