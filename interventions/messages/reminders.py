"""The reminder that every patient gets, and the extra one for those at high risk."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import GreaterThanOrEqual
from django.utils.translation import gettext_lazy as _

from interventions.eligibility import ONLY_FOR_CALLS, PERSON, exclusions, person_of
from interventions.messages.kinds import NO_LONGER_DUE, Kind, Obstacle
from interventions.models import (
    ClinicRules,
    Decision,
    Enrolment,
    Intervention,
    Message,
    MessageVisit,
    Team,
)
from interventions.queues import Reason
from scheduling.bulk import Among
from scheduling.clock import first_instant
from scheduling.models import Appointment, Batch

LEAST_NOTICE = timedelta(hours=2)
LEAST_GAP = timedelta(hours=18)
MAY_PASS = {
    *(Reason.STATUS_HELD, Reason.VANISHED, Reason.ADMITTED),
    *(Reason.JUST_BOOKED, Reason.JUST_REACHED, Reason.CHANGE_REQUESTED),
}
AFTER_A_CALL = (Reason.CONFIRMED, Reason.JUST_REACHED)
SWITCHED_OFF = Obstacle(_("The clinic's reminders are switched off"), may_pass=True)
TOO_CLOSE = Obstacle(_("The visit is too close"))
ONLY_HISTORY = Obstacle(_("Imported as history, with no live feed since"), may_pass=True)
TOO_SOON = Obstacle(_("It would come too soon after the first reminder"), may_pass=True)


class Reminder(Kind):
    label = _("Reminder")
    wording = {
        "text": _(
            "Hello {given_name}, a reminder that you are booked at {clinic} on {when}. "
            "Confirm or change: {link}"
        ),
        "neutral_text": _(
            "Hello {given_name}, a reminder that you are booked on {when}. "
            "Confirm or change: {link}"
        ),
        "cost_line": _("A missed appointment costs the service about {cost}."),
        "reply_line": _("Reply 1 to confirm, 2 to cancel or STOP to opt out."),
        "subject": _("Your appointment on {day}"),
    }
    takes_answers = True

    def days_before(self, rules: ClinicRules) -> int | None:
        """None if the clinic sends none."""
        return rules.remind_days if rules.sends_reminders else None

    def wanted_for(self, visits: QuerySet[Appointment]) -> QuerySet[Appointment]:
        return visits

    def due_despite_a_call(self, visits: Sequence[Appointment], now: datetime) -> set[int]:
        """A pilot tests a call on top of the usual reminder, so its call must not replace that."""
        reached = (
            Intervention.objects.standing()
            .alias(person=PERSON)
            .filter(
                person=OuterRef("person"),
                result=Intervention.Result.REACHED,
                is_inbound=False,
                made_at__gte=OuterRef("round__enrolled_at"),
            )
        )
        called = Enrolment.objects.in_call_arm_at(now).annotate(person=person_of("appointment__"))
        theirs = called.filter(Among("appointment", [v.pk for v in visits]), Exists(reached))
        return set(theirs.values_list("appointment", flat=True))

    def obstacles(self, messages: Sequence[Message], now: datetime) -> dict[int, Obstacle]:
        visits = [visit for message in messages for visit in message.to_mention]
        in_the_way = self.by_visit(visits, now)
        found = {}
        for message in messages:
            # The source may have given a visit to another patient.
            person = message.patient.person_id
            theirs = [visit for visit in message.to_mention if visit.patient.person_id == person]
            message.to_mention = [visit for visit in theirs if visit.pk not in in_the_way]
            if not message.to_mention:
                each = (in_the_way[visit.pk] for visit in theirs)
                found[message.pk] = max(each, key=lambda one: one.may_pass, default=NO_LONGER_DUE)
        return found

    def by_visit(self, visits: Sequence[Appointment], now: datetime) -> dict[int, Obstacle]:
        return {
            **dict.fromkeys(_only_history(visits), ONLY_HISTORY),
            **{v.pk: SWITCHED_OFF for v in visits if not self.days_before(v.clinic.rules)},
            **{visit.pk: TOO_CLOSE for visit in visits if _is_too_close(visit, now)},
            **_ineligible(visits, now, self.due_despite_a_call(visits, now)),
        }


class ExtraReminder(Reminder):
    label = _("Extra reminder")
    wording = {
        **Reminder.wording,
        "text": _(
            "Hello {given_name}, {clinic} is expecting you on {when}. "
            "If it is hard to come, we can help or find another time: {link}"
        ),
        "neutral_text": _(
            "Hello {given_name}, we are expecting you on {when}. "
            "If it is hard to come, we can help or find another time: {link}"
        ),
    }

    def days_before(self, rules: ClinicRules) -> int | None:
        # Shadow mode promises that no score changes what happens to a patient.
        is_on = rules.sends_reminders and not rules.team.is_shadow
        return rules.extra_remind_days if is_on else None

    def wanted_for(self, visits: QuerySet[Appointment]) -> QuerySet[Appointment]:
        # Beyond the window only a pilot's call arm is scored, which would set the arms apart.
        live = Decision.objects.filter(
            appointment=OuterRef("pk"),
            run__is_replay=False,
            run__last_day__gte=F("appointment__day"),
        )
        risk = Subquery(live.order_by("-pk").values("score__risk")[:1])
        rules = ClinicRules.objects.filter(clinic=OuterRef("clinic"))
        return visits.filter(GreaterThanOrEqual(risk, Subquery(rules.values("risk_threshold"))))

    def due_despite_a_call(self, visits: Sequence[Appointment], now: datetime) -> set[int]:
        return set()

    def by_visit(self, visits: Sequence[Appointment], now: datetime) -> dict[int, Obstacle]:
        first = MessageVisit.objects.filter(
            Q(message__state=Message.State.WAITING) | Q(message__sent_at__gt=now - LEAST_GAP),
            Among("appointment", [visit.pk for visit in visits]),
            message__kind="reminder",
        )
        too_soon = dict.fromkeys(first.values_list("appointment", flat=True), TOO_SOON)
        return too_soon | super().by_visit(visits, now)


def _ineligible(
    visits: Sequence[Appointment], now: datetime, despite_a_call: set[int]
) -> dict[int, Obstacle]:
    alike: dict[tuple[Team, tuple[Reason, ...]], list[int]] = defaultdict(list)
    for visit in visits:
        waived = AFTER_A_CALL if visit.pk in despite_a_call else ()
        alike[visit.clinic.rules.team, ONLY_FOR_CALLS + waived].append(visit.pk)
    moved = {visit.pk for visit in visits if visit.previous_id or visit.rescheduled_from}
    return {
        visit: Obstacle(Reason(why).label, may_pass=why in MAY_PASS)
        for (team, ignoring), theirs in alike.items()
        for _person, why, visit in exclusions(theirs, team, now, ignoring).rows()
        # A patient whose visit has moved may be holding a message with the old time.
        if why and not (why == Reason.JUST_BOOKED and visit in moved)
    }


def _is_too_close(visit: Appointment, now: datetime) -> bool:
    if not visit.start:
        return now >= first_instant(visit.day, visit.clinic.timezone)
    return now > visit.start - LEAST_NOTICE


def _only_history(visits: Sequence[Appointment]) -> QuerySet:
    """An old extract can hold bookings that are long cancelled. Simulations reach nobody."""
    later_feed = Batch.objects.feeds().filter(
        kind=Batch.Kind.APPOINTMENTS,
        is_history=False,
        source=OuterRef("source"),
        pk__gt=OuterRef("batch"),
    )
    return Appointment.objects.filter(
        Among("pk", [visit.pk for visit in visits]),
        ~Exists(later_feed),
        batch__is_history=True,
        source__is_simulated=False,
    ).values_list("pk", flat=True)
