"""The one rule for who may be contacted about a visit. Lists, claims and messages all ask here."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from functools import cache, reduce
from operator import or_
from typing import Any

import polars as pl
from django.db.models import (
    BigIntegerField,
    Case,
    DateField,
    DateTimeField,
    Exists,
    F,
    OuterRef,
    Q,
    QuerySet,
    Value,
    When,
)
from django.db.models.functions import Coalesce

from interventions.models import (
    ClinicRules,
    Decision,
    FollowUp,
    Intervention,
    ListChange,
    Participant,
    Team,
    WorkItem,
)
from interventions.queues import Reason
from scheduling.bulk import Among, Blank, Reader
from scheduling.clock import first_instant, local_date
from scheduling.models import (
    Appointment,
    Disappearance,
    EngagementEvent,
    OptOut,
    Outcome,
    Patient,
    PatientRevision,
    Rejection,
)
from scheduling.models.patients import PHONES
from scheduling.statuses import Status

Rules = dict[Reason, Q | Exists]
VISIT = OuterRef("pk")
# The rule takes far longer to build than to ask, so it is built once, with these left open.
TEAM: Any = Blank("team", BigIntegerField())
MOMENT: Any = Blank("moment", DateTimeField())
TODAY, SETTLED_BY = Blank("today", DateField()), Blank("settled_by", DateField())
UNSETTLED_FROM = Blank("unsettled_from", DateTimeField())
RESTING_FROM = Blank("resting_from", DateTimeField())
# These are about the call list, and keep no reminder back.
ONLY_FOR_CALLS = (Reason.REMOVED, Reason.TRIED, Reason.WRONG_NUMBER, Reason.SHADOW, Reason.CONTROL)


def person_of(path: str = "") -> Coalesce:
    """The `person_id` of the patient at the end of the path."""
    return Coalesce(f"{path}patient__survivor", f"{path}patient", output_field=BigIntegerField())


PERSON = person_of()


def exclusions(
    appointments: Iterable[int], team: Team, moment: datetime, ignoring: Collection[Reason] = ()
) -> pl.DataFrame:
    """Each `appointment` with its `person`, and the `exclusion` that applied then, or else null."""
    today = local_date(moment, team.timezone)
    settled_by = today - timedelta(days=team.settle_days)
    return _checker(frozenset(ignoring)).read(
        appointments=appointments,
        team=team.pk,
        moment=moment,
        today=today,
        settled_by=settled_by,
        unsettled_from=first_instant(settled_by + timedelta(days=1), team.timezone),
        resting_from=moment - timedelta(days=team.cooldown_days),
    )


def eligible(appointments: Iterable[int], team: Team, moment: datetime) -> pl.DataFrame:
    return exclusions(appointments, team, moment).filter(pl.col("exclusion").is_null())


def contactable(visits: QuerySet[Appointment], moment: datetime) -> QuerySet[Appointment]:
    """Those whose patient is alive and has not opted out, whatever the call would be about."""
    return visits.annotate(person=PERSON, stop=Case(*_cases(_stops(moment)))).filter(stop=None)


def contact_stop(patient: Patient, moment: datetime) -> Reason | None:
    return contact_stops([patient.person_id], moment).get(patient.person_id)


def contact_stops(people: Iterable[int], moment: datetime) -> dict[int, Reason]:
    """Takes each one's `person_id`."""
    stops = _stop_checker().read(people=people, moment=moment)
    return {person: Reason(stop) for person, stop in stops.rows() if stop}


def promised(team: Team, moment: datetime) -> list[int]:
    """The work items that stay whatever the night's window: added by staff, or owed a call back."""
    waiting = team.items.unfinished()
    owed = waiting.filter(
        interventions__result=Intervention.Result.CALL_BACK, interventions__undone_at=None
    )
    added = waiting.filter(changes__kind=ListChange.Kind.ADDED, changes__replaced_at=None)
    visits = {
        *owed.values_list("pk", "decisions__appointment"),
        *added.values_list("pk", "changes__appointment"),
    }
    if not visits:
        return []
    standing = set(eligible([visit for _, visit in visits if visit], team, moment)["appointment"])
    return sorted({item for item, visit in visits if visit in standing})


@cache
def _stop_checker() -> Reader:
    records = Patient.objects.filter(Among("pk", Blank("people"))).annotate(person=F("pk"))
    return Reader(records.annotate(stop=Case(*_cases(_stops(MOMENT)))), "id", "stop")


@cache
def _checker(ignoring: frozenset[Reason]) -> Reader:
    waiting = WorkItem.objects.filter(team=TEAM).unfinished()
    added = _list_changes().filter(kind=ListChange.Kind.ADDED, item__in=waiting)
    checked = Appointment.objects.filter(Among("pk", Blank("appointments"))).annotate(
        person=PERSON,
        exclusion=Case(
            *_cases(_stops(MOMENT)),
            *_cases(_firm_rules(), ignoring),
            When(Exists(added), then=None),
            *_cases(_rules_that_staff_can_overrule(), ignoring),
        ),
    )
    return Reader(checked, "person", "exclusion", appointment="id")


def _cases(rules: Rules, ignoring: Collection[Reason] = ()) -> list[When]:
    return [When(rule, then=Value(why.value)) for why, rule in rules.items() if why not in ignoring]


def _stops(moment: datetime) -> Rules:
    details = PatientRevision.objects.known_at(moment)
    return {
        Reason.DECEASED: _of_any_record(details.filter(deceased=True)),
        Reason.OPTED_OUT: _of_any_record(details.filter(do_not_contact=True))
        | _of_any_record(OptOut.objects.known_at(moment)),
        Reason.TEST: Q(source__is_test=True),
    }


def _firm_rules() -> Rules:
    replacements = Appointment.objects.filter(
        ~Q(external_id=OuterRef("external_id")),
        rescheduled_from__gt="",
        rescheduled_from=OuterRef("external_id"),
        source=OuterRef("source"),
        known_from__lt=MOMENT,
    ).exclude(status=Status.ENTERED_IN_ERROR)
    requests = FollowUp.objects.filter(appointment=VISIT, asked_at__lt=MOMENT).exclude(
        closed_as=FollowUp.Closure.DROPPED, closed_at__lt=MOMENT
    )
    confirmations = EngagementEvent.objects.filter(
        appointment=VISIT, kind=EngagementEvent.Kind.CONFIRMED, known_from__lt=MOMENT
    )
    unread = Rejection.objects.casting_doubt_at(MOMENT).filter(
        external_id=OuterRef("external_id"), batch__source=OuterRef("source")
    )
    return {
        Reason.NOT_BOOKED: Exists(Outcome.objects.known_at(MOMENT).filter(appointment=VISIT))
        | Exists(replacements),
        Reason.PAST: Q(day__lt=TODAY) | Q(start__lt=MOMENT),
        Reason.OTHER_TEAM: ~Q(clinic__in=ClinicRules.objects.filter(team=TEAM).values("clinic")),
        Reason.STATUS_HELD: Exists(unread),
        Reason.VANISHED: Exists(Disappearance.objects.known_at(MOMENT).filter(appointment=VISIT)),
        Reason.CHANGE_REQUESTED: Exists(requests),
        Reason.CONFIRMED: Exists(confirmations),
        Reason.CONTROL: _of_any_record(Participant.objects.controls_at(MOMENT)),
    }


def _rules_that_staff_can_overrule() -> Rules:
    just_moved = Outcome.objects.known_at(MOMENT).filter(
        appointment=OuterRef("previous"),
        known_from__gte=UNSETTLED_FROM,
    )
    calls = Intervention.objects.standing().filter(made_at__lt=MOMENT)
    just_reached = calls.filter(
        clinics__rules__team=TEAM,
        result=Intervention.Result.REACHED,
        made_at__gt=RESTING_FROM,
    )
    is_finished = Q(item__state=WorkItem.State.DONE) & ~Q(item__interventions__made_at__gte=MOMENT)
    rules = ClinicRules.objects.filter(clinic=OuterRef("clinic"))
    changes = _list_changes()
    return {
        Reason.REMOVED: Exists(changes.filter(kind=ListChange.Kind.REMOVED)),
        Reason.VISIT_TYPE: Exists(rules.filter(excluded_visit_types=OuterRef("visit_type"))),
        Reason.PROVIDER: Exists(rules.filter(excluded_providers=OuterRef("provider"))),
        Reason.VIDEO: Q(Exists(rules.filter(skips_video=True)), video=True),
        Reason.ADMITTED: _of_any_record(
            PatientRevision.objects.known_at(MOMENT).filter(admitted=True)
        )
        & Q(Exists(rules.filter(skips_admitted=True))),
        Reason.JUST_BOOKED: Q(booked_on__gt=SETTLED_BY) | Q(Exists(just_moved)),
        Reason.JUST_REACHED: _of_any_record(just_reached),
        Reason.TRIED: Exists(Decision.objects.filter(is_finished, appointment=VISIT))
        | Exists(changes.filter(is_finished)),
        Reason.WRONG_NUMBER: _every_number_is_wrong(calls),
        Reason.SHADOW: Exists(Team.objects.filter(pk=TEAM, is_shadow=True)),
    }


def _list_changes() -> QuerySet[ListChange]:
    return ListChange.objects.filter(
        Q(replaced_at=None) | Q(replaced_at__gte=MOMENT), appointment=VISIT, made_at__lt=MOMENT
    )


def _every_number_is_wrong(calls: QuerySet[Intervention]) -> Q:
    wrong = calls.filter(result=Intervention.Result.WRONG_NUMBER).exclude(phone="")
    theirs = wrong.alias(whose=Coalesce("patient__survivor", "patient")).filter(
        whose=Coalesce(OuterRef("survivor"), OuterRef("pk"))
    )
    untried = (
        Q(~Exists(theirs.filter(phone=OuterRef(name))), **{f"{name}__gt": ""}) for name in PHONES
    )
    records = Patient.objects.filter(Q(pk=OuterRef("person")) | Q(survivor=OuterRef("person")))
    return _of_any_record(wrong) & ~Q(Exists(records.filter(reduce(or_, untried))))


def _of_any_record(facts: QuerySet) -> Q:
    """Among a person's merged records, the stricter wins."""
    return Q(Exists(facts.filter(patient=OuterRef("person")))) | Q(
        Exists(facts.filter(patient__survivor=OuterRef("person")))
    )
