"""Keeps patients' details in step with the rows that mention them."""

import polars as pl
from django.db.models import Max, Q, QuerySet

from scheduling import bulk
from scheduling.clock import ALWAYS, INSTANT
from scheduling.columns import CLEARED, PATIENT_DETAILS
from scheduling.ingest import footprints
from scheduling.ingest.timing import Timing
from scheduling.models import (
    Appointment,
    Batch,
    EngagementEvent,
    Patient,
    PatientRevision,
    Rejection,
    SearchKey,
)
from scheduling.search_keys import KEYED, keys_of

DATED = [
    *("birth_date", "sex", "language", "interpreter", "insurance", "postcode"),
    *("ethnicity", "deprivation", "household_id", "usual_provider"),
    *("admitted", "deceased", "do_not_contact"),
]
# Each new time in one of these columns is an event. The patient's record keeps the latest.
EVENTS = {
    "portal_login_at": EngagementEvent.Kind.PORTAL_LOGIN,
    "bounced_at": EngagementEvent.Kind.BOUNCED,
}
DETAILS = list(PATIENT_DETAILS)
# These stop contact. A yes is believed from any row, however old, and even if it is rejected.
# A no lifts it only if it is dated after we heard the yes.
STOPS = ["deceased", "do_not_contact"]
KEY = ["patient_key", "has_own_id"]


def link_patients(
    rows: pl.DataFrame, batch: Batch, timing: Timing
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Replaces the source's `patient_id` with ours, creating new patients.

    Also returns the patients whom we already held.
    """
    rows = rows.with_columns(
        patient_key=pl.coalesce(
            "patient_id", pl.when(pl.col("held_patient_id").is_null()).then("appointment_id")
        ),
        has_own_id=pl.col("patient_id").is_not_null(),
        # Details are read when a file is extracted, however old the appointment's own last change.
        details_at=pl.coalesce(pl.lit(timing.extracted_at, INSTANT), "updated_at"),
    ).drop("patient_id")
    keys = bulk.Among("external_id", rows["patient_key"].drop_nulls().unique())
    held = _read(Patient.objects.filter(keys, source=batch.source))
    new = rows.drop_nulls("patient_key").join(held, KEY, "anti")
    ids = pl.concat([held.select(*KEY, "patient_id"), _create(new, batch, timing)])
    rows = rows.join(ids, KEY, "left", maintain_order="left")

    if len(unnamed := rows.filter(pl.col("patient_id").is_null())):
        others = Patient.objects.filter(bulk.Among("pk", unnamed["held_patient_id"]))
        held = pl.concat([held, _read(others)]).unique("patient_id")
    return rows.with_columns(patient_id=pl.coalesce("patient_id", "held_patient_id")), held


def update_patients(
    rows: pl.DataFrame, held: pl.DataFrame, batch: Batch, timing: Timing
) -> pl.Series:
    """Applies the rows to patients whom we already held. Returns the lines that changed one."""
    was = held.select("patient_id", pl.exclude("patient_id").name.prefix("was_"))
    # A row with no details says nothing about the ones that we hold.
    rows = rows.filter(pl.any_horizontal(pl.col(DETAILS).is_not_null()))
    rows = _in_order(rows.join(was, "patient_id"))
    if rows.is_empty():
        return rows["line"]
    footprints.restated(Patient, rows["patient_id"], batch)
    _add_events(rows, batch, timing)
    rows = rows.with_columns(timing.believable("was_as_of", pl.col("details_at")))
    rows = rows.with_columns(is_stale=_is_stale(rows, timing))
    may_lift = (pl.col("details_at") > pl.col("was_stopped_at")) | (
        batch.channel == Batch.Channel.ADMIN
    )

    def is_believed(name: str) -> pl.Expr:
        was = pl.col(f"was_{name}")
        if name in STOPS:
            return pl.col(name) | ~was.fill_null(False) | may_lift
        return ~pl.col("is_stale") | was.is_null()

    rows = rows.with_columns(pl.when(is_believed(name)).then(name) for name in DETAILS)
    latest = rows.group_by("patient_id").agg(*_latest(), pl.col("^was_.*$").first())
    latest = latest.with_columns(
        (pl.max_horizontal if name in EVENTS else pl.coalesce)(name, f"was_{name}")
        for name in DETAILS
    )
    latest = _cleared(latest)

    def differs(names: list[str]) -> pl.Expr:
        return pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"was_{name}")) for name in names)

    stated, was_as_of = pl.col("details_at"), pl.col("was_as_of")
    as_of = pl.max_horizontal(timing.as_of(stated), was_as_of)
    stops = pl.any_horizontal(
        pl.col(name) & ~pl.col(f"was_{name}").fill_null(False) for name in STOPS
    )
    stopped_at = pl.when(stops).then(timing.now).otherwise("was_stopped_at")
    changes = latest.filter(differs(DETAILS)).select(
        *DETAILS, id="patient_id", as_of=as_of, stopped_at=stopped_at
    )
    footprints.update(Patient, changes, batch)
    reaffirmed = latest.filter(~differs(DETAILS), _is_worth_dating(batch, timing))
    reaffirmed = reaffirmed.select(id="patient_id", as_of=as_of)
    footprints.update(Patient, reaffirmed, batch, footprints.Action.RESTATED)
    rekey(latest.filter(differs(KEYED)))
    _revise(latest.filter(differs(DATED)), batch, timing)

    final = latest.select("patient_id", pl.col(DETAILS).name.prefix("final_"))
    brought_news = pl.any_horizontal(
        pl.col(f"gave_{name}")
        & pl.col(name).eq_missing(pl.col(f"final_{name}"))
        & pl.col(name).ne_missing(pl.col(f"was_{name}"))
        for name in DETAILS
    )
    rows = _cleared(rows.with_columns(pl.col(DETAILS).is_not_null().name.prefix("gave_")))
    return rows.join(final, "patient_id").filter(brought_news)["line"]


def heed_stops(rejected: pl.DataFrame, batch: Batch, timing: Timing) -> None:
    """A row may be wrong about a visit and still tell us that its patient has died."""
    rows = rejected.filter(pl.any_horizontal(STOPS)).rename({"patient_id": "patient_key"})
    if rows.is_empty():
        return
    named = Q(bulk.Among("external_id", rows["patient_key"].drop_nulls()), has_own_id=True)
    of_visits = Q(bulk.Among("pk", rows["held_patient_id"].drop_nulls()))
    held = _read(Patient.objects.filter(named | of_visits, source=batch.source))
    ids = held.filter("has_own_id").select("patient_key", "patient_id")
    stops = rows.join(ids, "patient_key", "left").with_columns(
        *(
            pl.when(pl.col(name) if name in STOPS else False).then(name).alias(name)
            for name in DETAILS
        ),
        patient_id=pl.when(pl.col("patient_key").is_null())
        .then("held_patient_id")
        .otherwise("patient_id"),
        details_at=pl.lit(None, INSTANT),
    )
    update_patients(stops, held, batch, timing)


def _read(patients: QuerySet[Patient]) -> pl.DataFrame:
    return bulk.read(
        patients,
        *DETAILS,
        "as_of",
        "stopped_at",
        "has_own_id",
        patient_key="external_id",
        patient_id="id",
    )


def _cleared(rows: pl.DataFrame) -> pl.DataFrame:
    texts = pl.selectors.by_name(DETAILS, require_all=False) & pl.selectors.string()
    return rows.with_columns(texts.replace(CLEARED, None))


def _in_order(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.sort("details_at", "day", "start", "line")


def _latest() -> list[pl.Expr]:
    return [
        pl.col(name for name in DETAILS if name not in (*STOPS, *EVENTS)).last(ignore_nulls=True),
        pl.col(*STOPS, *EVENTS, "details_at").max(),
    ]


def _is_stale(rows: pl.DataFrame, timing: Timing) -> pl.Expr:
    older = pl.col("details_at") < pl.col("was_as_of")
    if timing.held_since:
        # A held row gives way even to the rest of its own file.
        written = pl.coalesce("details_at", "written_at")
        older = pl.when("is_overtaken").then(True).otherwise(written <= pl.col("was_as_of"))
    if timing.is_history:
        # Undated history must not replace the details that came with a later visit.
        visits = Appointment.objects.filter(bulk.Among("patient", rows["patient_id"].unique()))
        last = bulk.read(visits.values("patient").annotate(last=Max("day")), "patient", "last")
        last_day = pl.col("patient_id").replace_strict(last["patient"], last["last"], default=None)
        older = older.fill_null(pl.col("day") < last_day)
    return older.fill_null(False)


def _is_worth_dating(batch: Batch, timing: Timing) -> pl.Expr:
    """Of details that are only restated. Undated ones count if a held row could replace them."""
    stated, ours = pl.col("details_at"), pl.col("was_as_of").fill_null(ALWAYS)
    held = Rejection.objects.unsettled().filter(batch__source=batch.source_id)
    last_held = pl.lit(held.aggregate(last=Max("written_at"))["last"], INSTANT)
    return (timing.as_of(stated) > ours) & (stated.is_not_null() | (ours <= last_held))


def _create(rows: pl.DataFrame, batch: Batch, timing: Timing) -> pl.DataFrame:
    if rows.is_empty():
        return rows.select(*KEY, patient_id=pl.lit(None, pl.Int64))
    rows = _in_order(rows)
    patients = _cleared(rows.group_by(KEY).agg(_latest()).sort(KEY))
    patients = patients.with_columns(
        external_id="patient_key",
        source_id=batch.source_id,
        as_of=timing.as_of(pl.col("details_at")),
        stopped_at=pl.when(pl.any_horizontal(STOPS)).then(timing.now),
    )
    ids = patients.select(*KEY, patient_id=footprints.insert(Patient, patients, batch))
    bulk.insert(SearchKey, keys_of(patients.join(ids, KEY)))
    rows = rows.join(ids, KEY, maintain_order="left")
    timeline = _timeline(rows, timing).with_columns(batch_id=batch.pk)
    footprints.insert(PatientRevision, timeline, batch)
    _add_events(rows, batch, timing)
    return ids


def _add_events(rows: pl.DataFrame, batch: Batch, timing: Timing) -> None:
    for name, kind in EVENTS.items():
        when = pl.col(name)
        last = pl.col(f"was_{name}") if f"was_{name}" in rows.columns else pl.lit(None, INSTANT)
        events = rows.filter(when > last.fill_null(ALWAYS)).unique(["patient_id", name])
        events = events.select(
            "patient_id", kind=pl.lit(kind.value), occurred_at=when, known_from=timing.heard(when)
        )
        footprints.insert(EngagementEvent, events, batch)


def _timeline(rows: pl.DataFrame, timing: Timing) -> pl.DataFrame:
    """In history, each row's details count as known from its booking, or else from its visit."""
    mentioned = pl.coalesce(
        "booked_at",
        timing.clocks.day_end(pl.col("booked_on")),
        timing.clocks.day_start(pl.col("day")),
    )
    rows = rows.select("patient_id", *DATED, known_from=timing.known(mentioned))
    rows = rows.sort("patient_id", maintain_order=True).with_columns(
        pl.col(*STOPS, "known_from").cum_max().over("patient_id")
    )
    rows = _cleared(rows.with_columns(pl.col(DATED).forward_fill().over("patient_id")))
    is_first = pl.col("patient_id").is_first_distinct()
    is_news = pl.any_horizontal(pl.col(DATED).ne_missing(pl.col(DATED).shift()))
    return (
        rows.filter(is_first | is_news)
        .with_columns(known_from=pl.when(is_first).then(ALWAYS).otherwise("known_from"))
        .with_columns(known_until=pl.col("known_from").shift(-1).over("patient_id"))
    )


def rekey(patients: pl.DataFrame) -> None:
    if not patients.is_empty():
        SearchKey.objects.filter(bulk.Among("patient", patients["patient_id"])).delete()
        bulk.insert(SearchKey, keys_of(patients))


def _revise(patients: pl.DataFrame, batch: Batch, timing: Timing) -> None:
    if patients.is_empty():
        return
    theirs = PatientRevision.objects.filter(bulk.Among("patient", patients["patient_id"]))
    present = bulk.read(theirs.filter(known_until=None), "id")
    footprints.update(PatientRevision, present.with_columns(known_until=timing.now), batch)
    revisions = patients.select("patient_id", *DATED, known_from=timing.now, batch_id=batch.pk)
    footprints.insert(PatientRevision, revisions, batch)
