"""Applies engagement events. One that we hold already is not added again."""

import polars as pl

from scheduling import bulk
from scheduling.ingest import footprints
from scheduling.ingest.delivery import Delivery
from scheduling.ingest.patient_rows import barred, ensure_patients, on_sources_clock
from scheduling.ingest.problems import FORBIDDEN, PROBLEM, flag
from scheduling.ingest.timing import CLOCK_SKEW, Timing
from scheduling.kinds import EVENTS
from scheduling.models import Appointment, Batch, EngagementEvent

SAME_EVENT = ["patient_id", "kind", "occurred_at", "appointment_id"]


def apply_event_rows(rows: pl.DataFrame, batch: Batch, delivery: Delivery) -> pl.DataFrame:
    """Returns each `line`'s `result` and `problem`."""
    rows = _beside_visits(on_sources_clock(rows, batch, delivery), batch)
    timing = Timing.of(batch, rows)
    rows = _checked(rows, batch, delivery, timing)
    results = rows.select("line", "problem", result=pl.lit("rejected"))
    usable = rows.filter(PROBLEM.is_null())

    unplaced = usable.filter(pl.col("visit").is_null())["patient_id"]
    named = pl.col("patient_id").replace_strict(
        ensure_patients(unplaced, batch), default=None, return_dtype=pl.Int64
    )
    # What happened before a move was about the slot that was left.
    was_earlier = pl.col("occurred_at") < pl.col("visit_known_from")
    events = usable.select(
        "line",
        "kind",
        "occurred_at",
        patient_id=pl.coalesce("visit_patient", named),
        appointment_id=pl.coalesce(pl.when(was_earlier).then("previous"), "visit"),
        known_from=timing.heard(pl.col("occurred_at")),
    )
    theirs = EngagementEvent.objects.filter(bulk.Among("patient", events["patient_id"].unique()))
    held = bulk.read(theirs, "id", *SAME_EVENT)
    matched = events.unique(SAME_EVENT, keep="first").join(
        held, SAME_EVENT, "left", nulls_equal=True
    )
    new = matched.filter(pl.col("id").is_null()).drop("id")
    footprints.insert(EngagementEvent, new.sort("line"), batch)
    footprints.restated(EngagementEvent, matched["id"], batch)
    footprints.restated(Appointment, usable["visit"], batch)
    is_new = pl.col("line").is_in(new["line"].implode())
    result = pl.when(is_new).then(pl.lit("created")).otherwise(pl.lit("unchanged"))
    return results.update(events.select("line", result=result), on="line")


def _beside_visits(rows: pl.DataFrame, batch: Batch) -> pl.DataFrame:
    ids = bulk.Among("external_id", rows["appointment_id"].drop_nulls())
    visits = bulk.read(
        Appointment.objects.filter(ids, source=batch.source, is_current=True),
        "previous",
        "clinic",
        appointment_id="external_id",
        visit="id",
        visit_patient="patient",
        visit_patient_id="patient__external_id",
        visit_known_from="known_from",
    )
    return rows.join(visits, "appointment_id", "left", maintain_order="left")


def _checked(rows: pl.DataFrame, batch: Batch, delivery: Delivery, timing: Timing) -> pl.DataFrame:
    kind = pl.col("event").str.to_lowercase().str.replace_all(r"[\s-]+", "_")
    patient, visit, when = pl.col("patient_id"), pl.col("appointment_id"), pl.col("occurred_at")
    is_barred = barred(rows, "patient_id", batch, delivery)
    if delivery.only_clinics is not None:
        is_barred |= ~pl.col("clinic").is_in(list(delivery.only_clinics))
    checks = [
        (~kind.is_in(EVENTS).fill_null(False), f"event is not one of {', '.join(EVENTS)}."),
        (when.is_null(), "occurred_at is missing."),
        (when > timing.now + CLOCK_SKEW, "occurred_at is in the future."),
        (patient.is_null() & visit.is_null(), "Give a patient_id or an appointment_id."),
        (is_barred, FORBIDDEN),
        ((kind == "confirmed") & visit.is_null(), "A confirmation needs an appointment_id."),
        (visit.is_not_null() & pl.col("visit").is_null(), "We hold no appointment with this id."),
        (patient != pl.col("visit_patient_id"), "That appointment is another patient's."),
    ]
    for fails, cause in checks:
        rows = rows.with_columns(problem=flag(fails, cause))
    return rows.with_columns(kind=kind)
