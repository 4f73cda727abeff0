"""Past visits, with the risks that were known before each one's day."""

from collections.abc import Sequence
from datetime import timedelta

import polars as pl

from interventions.models import Run, StoredTrackRecord
from interventions.reports.counting import labelled
from interventions.reports.forms import today_at
from interventions.reports.loading import load_visits
from interventions.reports.periods import DAY, Period
from risk.models import PolicyChoice, Score
from risk.planning.attendance import PAST_DAYS, TrackRecord
from scheduling import bulk
from scheduling.bulk import Among
from scheduling.clock import Clocks
from scheduling.models import Clinic


def past_visits(clinics: Sequence[Clinic], period: Period) -> pl.DataFrame:
    return labelled(load_visits(clinics, period), PolicyChoice.in_force())


def risks_before_the_day(visits: pl.DataFrame) -> pl.DataFrame:
    """Each `appointment`'s last `risk` at each of the `days_ahead` on which it was scored."""
    theirs = Score.objects.filter(Among("appointment", visits["appointment"]))
    scores = bulk.read(theirs, "id", "appointment", "scored_at", "risk")
    scored_on = Clocks(visits["zone"].unique()).wall_time(pl.col("scored_at")).dt.date()
    return (
        scores.join(visits.select("appointment", "day", "zone"), "appointment")
        .with_columns(days_ahead=(pl.col("day") - scored_on).dt.total_days())
        .filter(pl.col("days_ahead") > 0)
        .sort("scored_at", "id")
        .unique(["appointment", "days_ahead"], keep="last", maintain_order=True)
        .select("appointment", "days_ahead", "risk")
    )


def with_last_risk(visits: pl.DataFrame) -> pl.DataFrame:
    """Null for a visit that was booked too late to be scored before its day."""
    last = risks_before_the_day(visits).unique("appointment", keep="last").drop("days_ahead")
    return visits.join(last, "appointment", "left")


def track_record() -> TrackRecord:
    """The whole site's, so that everyone is given the same forecast. Worked out once a day."""
    if not (clinics := list(Clinic.objects.all())):
        return TrackRecord()
    today = today_at(clinics)
    nights = Run.objects.published().filter(date__lt=today).count()
    basis = f"{today} {PolicyChoice.in_force().key} {nights}"
    if not (stored := StoredTrackRecord.objects.filter(basis=basis).first()):
        visits = past_visits(clinics, Period(today - timedelta(PAST_DAYS), today - DAY))
        record = TrackRecord.of(visits.join(risks_before_the_day(visits), "appointment"))
        stored = StoredTrackRecord.objects.get_or_create(
            {"record": record.model_dump()}, basis=basis
        )[0]
        StoredTrackRecord.objects.filter(pk__lt=stored.pk).delete()
    return TrackRecord.model_validate(stored.record)
