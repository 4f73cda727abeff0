"""Queues the reminders that have fallen due: one of each kind for a patient's visits on a day."""

from datetime import datetime, timedelta
from functools import reduce
from operator import or_
from uuid import uuid4

import polars as pl
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from interventions.eligibility import PERSON
from interventions.messages.reminders import LEAST_NOTICE, ExtraReminder, Reminder
from interventions.models import Channel, ClinicRules, Message, MessageVisit
from scheduling import bulk
from scheduling.bulk import Among
from scheduling.clock import Clocks, local_date
from scheduling.models import Appointment
from scheduling.statuses import Status

REMINDERS = {"reminder": Reminder(), "extra_reminder": ExtraReminder()}
GROUP = ["person", "day"]


def plan_reminders() -> None:
    """Who may be sent one is settled later, as each is about to go."""
    if not Channel.objects.in_use().exists():
        return
    now = timezone.now()
    rules = list(ClinicRules.objects.select_related("clinic", "team"))
    for name, kind in REMINDERS.items():
        visits = _unplanned(name, kind, rules, now)
        # Looking first spares every tick SQLite's write lock.
        if visits.filter(_is_due(kind, rules, now)).exists():
            _plan(name, visits, _is_due(kind, rules, now), now)


def _unplanned(
    name: str, kind: Reminder, rules: list[ClinicRules], now: datetime
) -> QuerySet[Appointment]:
    theirs = Q(message__patient=OuterRef("person")) | Q(
        message__patient__survivor=OuterRef("person")
    )
    planned = MessageVisit.objects.filter(theirs, appointment=OuterRef("pk"), message__kind=name)
    upcoming = Appointment.objects.filter(
        Q(start=None) | Q(start__gt=now + LEAST_NOTICE),
        clinic__in=[each.clinic for each in rules if kind.days_before(each)],
        status=Status.BOOKED,
        source__is_test=False,
    )
    return kind.wanted_for(upcoming.annotate(person=PERSON).filter(~Exists(planned)))


def _is_due(kind: Reminder, rules: list[ClinicRules], now: datetime) -> Q:
    clinics: dict[tuple, list[int]] = {}
    for each in rules:
        if days := kind.days_before(each):
            zone = each.clinic.timezone
            window = local_date(now, zone), each.last_day_due(days, now, zone)
            clinics.setdefault(window, []).append(each.clinic_id)
    due = (Q(day__range=window, clinic__in=theirs) for window, theirs in clinics.items())
    return reduce(or_, due, Q(pk__in=[]))


@transaction.atomic
def _plan(name: str, visits: QuerySet[Appointment], is_due: Q, now: datetime) -> None:
    list(Channel.objects.select_for_update().order_by("pk"))  # One planner at a time.
    due = bulk.read(visits.filter(is_due), *GROUP, "clinic", "start", zone="clinic__timezone")
    groups = due.sort("start", "clinic").unique(GROUP, keep="first", maintain_order=True)
    messages = _still_waiting(name, groups)
    messages = pl.concat([messages, _add_messages(name, groups.join(messages, GROUP, "anti"), now)])
    # Their visits that day at clinics with a later schedule share the message.
    same_days = bulk.read(visits.filter(day__in=groups["day"].unique().to_list()), "id", *GROUP)
    mentions = same_days.join(messages, GROUP).select(
        "message_id", appointment_id="id", once_as=pl.format(name + ":{}", "person")
    )
    bulk.insert(MessageVisit, mentions)


def _still_waiting(name: str, groups: pl.DataFrame) -> pl.DataFrame:
    """These take the new visits. They stay locked, so that none goes while it is added to."""
    theirs = Message.objects.waiting().filter(Among("patient", groups["person"]), kind=name)
    locked = list(theirs.select_for_update(no_key=True).values_list("pk", flat=True))
    mentions = MessageVisit.objects.filter(Among("message", locked))
    held = bulk.read(
        mentions, person="message__patient", day="appointment__day", message_id="message"
    )
    return held.unique(GROUP).join(groups, GROUP, "semi")


def _add_messages(name: str, groups: pl.DataFrame, now: datetime) -> pl.DataFrame:
    midnight = Clocks(groups["zone"]).day_start(pl.col("day") + timedelta(days=1))
    rows = groups.select("person", "clinic", midnight).rows()
    # It is `MessageVisit` that keeps a reminder from being queued twice, so any key will do.
    added = Message.objects.bulk_create(
        Message(
            kind=name,
            key=uuid4().hex,
            patient_id=person,
            clinic_id=clinic,
            due_at=now,
            expires_at=expiry,
        )
        for person, clinic, expiry in rows
    )
    return groups.select(*GROUP, message_id=pl.Series([each.pk for each in added], dtype=pl.Int64))
