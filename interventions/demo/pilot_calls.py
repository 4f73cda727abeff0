"""A pilot's calls. Here the simulator says who picks up, and the diary follows from that."""

from collections.abc import Iterator, Mapping
from datetime import datetime, time, timedelta
from random import Random
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl
from django.db import transaction

from interventions.demo.nights import caller_for
from interventions.demo.system import exported
from interventions.models import Answer, FreedSlot, Intervention, Pilot, Run, WorkItem
from scheduling import bulk
from scheduling.ingest import Delivery, Reading, ingest
from scheduling.kinds import APPOINTMENTS, ENGAGEMENT, Kind
from scheduling.models import Appointment, Batch
from scheduling.simulation.loading import SOURCE
from scheduling.simulation.system import System
from scheduling.simulation.world import ZONE
from scheduling.statuses import BOOKED, CALLED_OFF, Status

Result, State = Intervention.Result, FreedSlot.State
# How often each attempt is the one that gets through, for those who are reached at all.
ATTEMPTS = {1: 6, 2: 3, 3: 1}
SHARE_REBOOKED, SHARE_DISCHARGED = 0.45, 0.1


@transaction.atomic
def call_everyone(run: Run, world: System, chance: Random) -> dict[str, datetime]:
    """Returns when each visit's patient was reached, by the source's id of the visit."""
    listed = bulk.read(
        run.decisions.exclude(item=None),
        *("item", "appointment"),
        patient="item__patient",
        clinic="appointment__clinic",
        appointment_id="appointment__external_id",
    ).join(world.truth, "appointment_id")
    calendar, week = run.team.working_days(), (run.date + timedelta(days=n) for n in range(5))
    days = [day for day in week if calendar.on_or_after(day) == day]
    caller, calls = caller_for(run.team), []
    for _item, visits in listed.sort("item", "appointment").group_by("item", maintain_order=True):
        morning = datetime.combine(chance.choice(days), time(9), ZoneInfo(ZONE))
        for call in _attempts(visits["picks_up"][0], morning, chance):
            call.item_id, call.patient_id = visits["item"][0], visits["patient"][0]
            call.made_by = caller
            calls.append((call, visits.to_dicts()))
    _save(run, calls)
    answered = ((call, visits) for call, visits in calls if call.result == Result.REACHED)
    return {visit["appointment_id"]: call.made_at for call, visits in answered for visit in visits}


def _attempts(picks_up: bool, clock: datetime, chance: Random) -> Iterator[Intervention]:
    count = (
        chance.choices(list(ATTEMPTS), list(ATTEMPTS.values()))[0] if picks_up else max(ATTEMPTS)
    )
    for attempt in range(1, count + 1):
        clock += timedelta(minutes=chance.randint(30, 160))
        is_reached = picks_up and attempt == count
        seconds = chance.lognormvariate(5.4 if is_reached else 4.1, 0.35)
        yield Intervention(
            result=Result.REACHED
            if is_reached
            else chance.choice([Result.NO_ANSWER, Result.VOICEMAIL]),
            started_at=clock,
            made_at=clock + timedelta(seconds=seconds),
        )


def _save(run: Run, calls: list[tuple[Intervention, list[dict[str, Any]]]]) -> None:
    Intervention.objects.bulk_create(call for call, _ in calls)
    links = Intervention.clinics.through
    links.objects.bulk_create(
        links(intervention_id=call.pk, clinic_id=clinic)
        for call, visits in calls
        for clinic in {visit["clinic"] for visit in visits}
    )
    Answer.objects.bulk_create(
        Answer(intervention=call, appointment_id=visit["appointment"], kind=_said(visit))
        for call, visits in calls
        for visit in visits
        if call.result == Result.REACHED
    )
    attempts = (
        pl.DataFrame({"id": [call.item_id for call, _ in calls]}).group_by("id").len("attempts")
    )
    bulk.update(WorkItem, attempts.with_columns(state=pl.lit(WorkItem.State.DONE.value)))


def _said(visit: Mapping[str, Any]) -> str:
    gives_up = visit["fate_if_called"] in CALLED_OFF and not visit["would_miss_if_called"]
    return Answer.Kind.CANCEL if gives_up else Answer.Kind.CONFIRMED


def send_what_followed(
    pilot: Pilot, world: System, reached: Mapping[str, datetime], chance: Random, *, by: str
) -> None:
    """The outcomes that calls changed and some discharges, as the source would have sent them."""
    before, after = (exported(each) for each in (world, world.called(reached)))
    # An outcome that went unrecorded is no news.
    changed = after.filter(after["status"] != before["status"], pl.col("status") != BOOKED)
    _send(changed, APPOINTMENTS, by)

    enrolled = Appointment.objects.filter(enrolment__round__pilot=pilot).order_by("pk")
    absent = enrolled.filter(status=Status.NO_SHOW).values_list("external_id", "day")
    discharges = [
        (visit, "discharged", f"{day + timedelta(days=2)} 12:00")
        for visit, day in absent
        if chance.random() < SHARE_DISCHARGED
    ]
    columns = dict.fromkeys(["appointment_id", "event", "occurred_at"], pl.String)
    _send(pl.DataFrame(discharges, columns, orient="row"), ENGAGEMENT, by)

    FreedSlot.objects.bulk_create(
        FreedSlot(
            appointment=visit,
            state=State.REBOOKED if chance.random() < SHARE_REBOOKED else State.UNUSED,
        )
        for visit in enrolled.filter(status__in=CALLED_OFF)
    )


def _send(rows: pl.DataFrame, kind: Kind, by: str) -> None:
    if len(rows):
        lines = rows.with_row_index("line", offset=2).cast({"line": pl.Int64})
        reading = Reading(timezone=ZONE, date_order="ymd")
        ingest(
            Delivery(
                lines, SOURCE, Batch.Channel.FILE, by, reading, "pilot", is_history=True, kind=kind
            )
        )
