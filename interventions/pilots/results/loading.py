"""Reads a pilot's visits, and all that happened to them, as frames."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl
from django.db.models import Q, QuerySet

from interventions.eligibility import person_of
from interventions.models import Enrolment, Intervention, Pilot
from interventions.pilots.results.outcomes import MISSED, as_people, with_endings
from interventions.reports.counting import GROUPS, in_patient_groups, labelled
from interventions.reports.loading import BOOKING, load_patients
from risk.labels import POLICIES, Policy
from scheduling import bulk
from scheduling.bulk import Among
from scheduling.models import Appointment, EngagementEvent, Patient
from scheduling.statuses import CALLED_OFF, Status

DISCHARGE_DAYS = 28


@dataclass(frozen=True)
class Records:
    # One row for each enrolment.
    visits: pl.DataFrame
    # One row for each call and `enrolment` that it was in time for.
    calls: pl.DataFrame
    sends_discharges: bool


def load_records(pilot: Pilot, now: datetime) -> Records:
    enrolled = load_enrolled(Enrolment.objects.filter(round__pilot=pilot), POLICIES[pilot.policy])
    visits = _with_last_status(_with_groups(with_endings(as_people(enrolled), now)))
    records = Patient.objects.of_people(visits["person"].unique())
    calls = _calls(visits, Q(patient__in=records))
    discharges = EngagementEvent.objects.filter(kind=EngagementEvent.Kind.DISCHARGED)
    theirs = discharges.filter(patient__in=records).annotate(person=person_of())
    visits = _with_discharge(
        visits, bulk.read(theirs, "person", "occurred_at", from_clinic="appointment__clinic")
    )
    sent = discharges.filter(patient__source__in=visits["source"].unique().to_list()).exists()
    return Records(_with_contact(visits, calls), calls, sent)


def load_enrolled(enrolments: QuerySet[Enrolment], policy: Policy) -> pl.DataFrame:
    """Each with its arm, its pilot's design, its score at enrolment and its label."""
    enrolled = bulk.read(
        enrolments.annotate(person=person_of("participant__")),
        *("appointment", "participant", "person", "round", "score"),
        *("is_first", "by_model", "by_rule"),
        enrolment="id",
        **{name: f"round__{name}" for name in ("pilot", "team", "enrolled_at")},
        **{name: f"round__pilot__{name}" for name in ("policy", "one_control_in")},
        **{name: f"participant__{name}" for name in ("arm", "stratum", "randomised_at")},
        **{name: f"score__{name}" for name in ("risk", "baseline", "model")},
    )
    return enrolled.join(load_labelled(enrolled["appointment"], policy), "appointment")


def load_labelled(appointments: pl.Series, policy: Policy) -> pl.DataFrame:
    visits = bulk.read(
        Appointment.objects.filter(Among("pk", appointments)).with_present_outcome(),
        *(*BOOKING, "source"),
        appointment="id",
        zone="clinic__timezone",
        notice_hours="clinic__notice_hours",
        specialty="clinic__specialty__name",
        slot="freed_slot__state",
        undone_at="present__batch__undone_at",
        **{name: f"present__{name}" for name in ("changed_on", "changed_at", "changed_by")},
    )
    return labelled(visits, policy)


def _with_groups(visits: pl.DataFrame) -> pl.DataFrame:
    """From the details held at enrolment, because a call can bring them up to date."""
    then = in_patient_groups(visits.with_columns(day_end="enrolled_at"), load_patients(visits))
    return visits.with_columns(then[name] for name in GROUPS)


def _with_last_status(visits: pl.DataFrame) -> pl.DataFrame:
    """Follows each visit that was called off through however many moves it made."""
    last = seen = visits.select("enrolment", "appointment", "status")
    moving = last.filter(pl.col("status").is_in(CALLED_OFF))
    while len(moving):
        moved = moving.join(_successors(moving["appointment"]), "appointment").select(
            "enrolment", appointment="successor", status="successor_status"
        )
        # A source can say that two visits replace each other.
        moved = moved.join(seen, ["enrolment", "appointment"], "anti")
        moved = moved.sort("appointment").unique("enrolment", keep="last")
        last, seen = last.update(moved, on="enrolment"), pl.concat([seen, moved])
        moving = moved.filter(pl.col("status").is_in(CALLED_OFF))
    return visits.join(last.select("enrolment", last_status="status"), "enrolment")


def _successors(appointments: pl.Series) -> pl.DataFrame:
    """Under the same id, or under a new one that names the old."""
    real = Appointment.objects.exclude(status=Status.ENTERED_IN_ERROR)
    named = {"successor": "id", "successor_status": "status"}
    same = bulk.read(real.filter(Among("previous", appointments)), **named, appointment="previous")
    last_slots = Appointment.objects.filter(Among("pk", appointments), is_current=True)
    old = bulk.read(last_slots, "source", appointment="id", rescheduled_from="external_id")
    replacing = real.filter(
        Among("rescheduled_from", old["rescheduled_from"]), rescheduled_from__gt=""
    )
    new = bulk.read(replacing, "source", "rescheduled_from", **named)
    return pl.concat([same, new.join(old, ["source", "rescheduled_from"]).select(same.columns)])


def _calls(visits: pl.DataFrame, whose: Q) -> pl.DataFrame:
    """Any team's calls with the patient, from enrolment until the visit."""
    calls = bulk.read(
        Intervention.objects.standing().filter(whose).annotate(person=person_of()),
        *("person", "result", "is_inbound", "started_at", "made_at"),
        call="id",
    )
    spans = visits.select(
        "enrolment", "person", "enrolled_at", until=pl.coalesce("start", "day_end")
    )
    return spans.join(calls, "person").filter(pl.col("made_at").is_between("enrolled_at", "until"))


def _with_contact(visits: pl.DataFrame, calls: pl.DataFrame) -> pl.DataFrame:
    def had(**kind: object) -> pl.Expr:
        return pl.col("enrolment").is_in(calls.filter(**kind)["enrolment"].implode())

    return visits.with_columns(
        tried=had(is_inbound=False), reached=had(result=Intervention.Result.REACHED.value)
    )


def _with_discharge(visits: pl.DataFrame, discharges: pl.DataFrame) -> pl.DataFrame:
    """A discharge that names another clinic's visit is not for this miss."""
    soon = pl.col("occurred_at").is_between(
        pl.col("day_start"), pl.col("day_end") + timedelta(days=DISCHARGE_DAYS)
    )
    here = (pl.col("from_clinic") == pl.col("clinic")).fill_null(True)
    after = visits.filter(MISSED).join(discharges, "person").filter(soon, here)
    return visits.with_columns(discharged=pl.col("enrolment").is_in(after["enrolment"].implode()))
