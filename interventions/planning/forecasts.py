"""Expected attendance from tomorrow to the last day that each clinic's list has scored."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl
from django.db.models import Max, Q
from django.utils import timezone

from interventions.models import Run
from interventions.planning.past import with_last_risk
from interventions.reports.disclosure import to_hide
from interventions.reports.figures import Visits
from interventions.reports.periods import DAY
from risk.planning.attendance import LEVELS, Level, TrackRecord
from scheduling import bulk
from scheduling.clock import local_date
from scheduling.models import Appointment, Clinic
from scheduling.statuses import BOOKED

# With fewer, the figures come close to being one patient's risk.
FEWEST_PATIENTS = 5


@dataclass(frozen=True)
class Figures:
    """In whole visits, so that two forecasts don't differ by exactly one patient's risk."""

    booked: int
    unscored: int
    expected: int
    low: int
    high: int


@dataclass(frozen=True)
class ClinicDay:
    clinic: Clinic
    day: date
    # None where they are hidden.
    figures: Figures | None
    providers: dict[str | None, Figures | None]


def forecast(
    clinics: Sequence[Clinic], record: TrackRecord, only: Q | None = None
) -> list[ClinicDay]:
    """By clinic and then day. It counts the appointments that match `only`."""
    visits = _booked(clinics, only or Q())
    sessions = _figures(visits, record, "provider").partition_by("clinic", "day", as_dict=True)
    days = _figures(visits, record, "clinic").partition_by("clinic", as_dict=True)
    return [
        ClinicDay(
            clinic,
            row["day"],
            _shown(row) if row["patients"] >= FEWEST_PATIENTS else None,
            _providers(sessions[clinic.pk, row["day"]]),
        )
        for clinic in clinics
        for row in days.get((clinic.pk,), pl.DataFrame()).iter_rows(named=True)
    ]


def _booked(clinics: Sequence[Clinic], only: Q) -> pl.DataFrame:
    schema: Any = {"clinic": pl.Int64, "zone": pl.String, "today": pl.Date, "last": pl.Date}
    spans = pl.DataFrame(list(_spans(clinics)), schema, orient="row")
    first, last = spans.select(pl.min("today"), pl.max("last")).row(0)
    due = Q(day__range=(first + DAY, last)) if first else Q(pk=None)
    booked = Appointment.objects.filter(only, due, clinic__in=clinics, status=BOOKED)
    visits = bulk.read(
        booked.exclude(walk_in=True),
        *("clinic", "day", "patient"),
        appointment="id",
        survivor="patient__survivor",
        provider="provider__code",
    )
    visits = visits.join(spans, "clinic").filter(pl.col("day").is_between("today", "last", "right"))
    risk = pl.col("risk")
    visits = with_last_risk(visits).with_columns(
        risk.fill_null(risk.mean().over("clinic")),
        unscored=risk.is_null(),
        days_ahead=(pl.col("day") - pl.col("today")).dt.total_days(),
        patient=pl.coalesce("survivor", "patient"),
    )
    return visits.drop_nulls("risk")


def _spans(clinics: Sequence[Clinic]) -> Iterator[tuple[int, str, date, date]]:
    lists = Run.objects.published().filter(is_replay=False).order_by()
    reach = dict(lists.values_list("team").annotate(Max("last_day")))
    for clinic in clinics:
        if hasattr(clinic, "rules") and (last := reach.get(clinic.rules.team_id)):
            yield clinic.pk, clinic.timezone, local_date(timezone.now(), clinic.timezone), last


def _figures(visits: pl.DataFrame, record: TrackRecord, level: Level) -> pl.DataFrame:
    # As `Visits` counts them: each of a day's patients sets one of 63 bits.
    bit = pl.lit(2, pl.Int64).pow(pl.col("patient").rank("dense").over("clinic", "day") % 63)
    about = (
        visits.with_columns(bit=bit)
        .group_by(LEVELS[level])
        .agg(pl.sum("unscored"), patients=pl.n_unique("patient"), bits=pl.col("bit").bitwise_or())
    )
    rows = record.forecast(visits, level).join(about, LEVELS[level], nulls_equal=True)
    rows = rows.with_columns(pl.col("expected").round().cast(pl.Int64))
    return rows.sort(LEVELS[level], nulls_last=True)


def _providers(sessions: pl.DataFrame) -> dict[str | None, Figures | None]:
    rows = {row["provider"]: row for row in sessions.iter_rows(named=True)}
    if not any(rows):
        return {}
    sizes = {name: Visits(row["booked"], patient_bits=row["bits"]) for name, row in rows.items()}
    hidden = to_hide(sizes, lambda size: size.fewest_patients >= FEWEST_PATIENTS, set())
    return {name: None if name in hidden else _shown(row) for name, row in rows.items()}


def _shown(row: dict[str, Any]) -> Figures:
    return Figures(row["booked"], row["unscored"], row["expected"], row["low"], row["high"])
