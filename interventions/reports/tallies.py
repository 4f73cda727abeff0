"""Gives the counts for some clinics and months, counting whatever is missing or out of date."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from interventions.calls import UNDO_WITHIN
from interventions.models import Intervention, Tally
from interventions.reports import counting
from interventions.reports.changes import drop_changed_tallies
from interventions.reports.counting import CALL_COUNTS, VISIT_COUNTS
from interventions.reports.loading import load_calls, load_diary
from interventions.reports.periods import DAY, Period
from risk.labels import Policy
from scheduling import bulk
from scheduling.clock import local_date
from scheduling.models import Clinic


class StillCounting(Exception):
    """Time ran out. What was counted is kept, so asking again carries on from there."""

    def __init__(self, done: int, months: int) -> None:
        self.done, self.months = done, months


@dataclass(frozen=True)
class Tallies:
    visits: pl.DataFrame
    calls: pl.DataFrame


def tallies_for(
    clinics: Sequence[Clinic], period: Period, policy: Policy, deadline: float = math.inf
) -> Tallies:
    """`deadline` is on the monotonic clock. However late it is, a month gets counted."""
    drop_changed_tallies()
    months = period.months
    stored = Tally.objects.filter(clinic__in=clinics, month__in=months)
    rows = stored.values_list("clinic", "month", "basis", "visits", "calls")
    held = {row[:3]: row[3:] for row in rows}
    bases = _bases(clinics, period, policy)
    texts, wanted = [], defaultdict(list)
    for (clinic, days), basis in bases.items():
        if found := held.get((clinic.pk, days.first, basis)):
            texts.append(found)
        else:
            wanted[days].append(clinic)

    for number, days in enumerate(wanted):
        if number and time.monotonic() > deadline:
            left = {each.first for each in list(wanted)[number:]}
            raise StillCounting(len(months) - len(left), len(months))
        texts += _count({clinic: bases[clinic, days] for clinic in wanted[days]}, days, policy)
    return Tallies(
        _parse([visits for visits, _ in texts], VISIT_COUNTS),
        _parse([calls for _, calls in texts], CALL_COUNTS),
    )


def _bases(
    clinics: Sequence[Clinic], period: Period, policy: Policy
) -> dict[tuple[Clinic, Period], str]:
    """Everything besides the diary that a tally depends on, for each clinic's days of a month."""
    now, bases = timezone.now(), {}
    for zone in sorted({clinic.timezone for clinic in clinics}):
        today = local_date(now, zone)
        # For an hour after midnight, yesterday's last calls can still be undone.
        undone = _recently_undone() if local_date(now - UNDO_WITHIN, zone) < today else ""
        for month in period.months:
            # A clinic to the east of the others can have finished a day that is past the period.
            days = Period.between(month, month, min(today, period.last + DAY))
            unsettled = undone if days.last == today - DAY else ""
            basis = f"{counting.VERSION} {policy.key} {zone} {days.last} {unsettled}"
            for clinic in clinics:
                if clinic.timezone == zone:
                    # With its id, so that a tally which a merge hands to another is never used.
                    bases[clinic, days] = f"{basis} {clinic.notice_hours} {clinic.pk}"
    return bases


def _recently_undone() -> str:
    recent = Intervention.objects.filter(made_at__gt=timezone.now() - 2 * UNDO_WITHIN)
    return str(recent.aggregate(last=Max("undone_at"))["last"])


def _count(bases: dict[Clinic, str], days: Period, policy: Policy) -> list[tuple[str, str]]:
    # The rows exist before the facts are read. If the facts then change, the rows are dropped,
    # and the update below has nothing to write its outdated counts to.
    clinics = sorted(bases, key=lambda clinic: clinic.pk)
    rows = Tally.objects.bulk_create(
        [Tally(clinic=clinic, month=days.first) for clinic in clinics],
        update_conflicts=True,
        unique_fields=["clinic", "month"],
        update_fields=["basis"],
    )
    visits = counting.count_visits(load_diary(clinics, days), policy)
    calls = counting.count_calls(*load_calls(clinics, days))
    counted = pl.DataFrame(
        {
            "id": [row.pk for row in rows],
            "basis": [bases[clinic] for clinic in clinics],
            "visits": _as_text(visits, clinics),
            "calls": _as_text(calls, clinics),
        }
    )
    with transaction.atomic():
        bulk.update(Tally, counted)
    return counted.select("visits", "calls").rows()


def _as_text(counts: pl.DataFrame, clinics: list[Clinic]) -> list[str]:
    return [counts.filter(clinic=clinic.pk).write_csv(include_header=False) for clinic in clinics]


def _parse(texts: list[str], schema: pl.Schema) -> pl.DataFrame:
    header = ",".join(schema.names())
    return pl.read_csv("".join([header, "\n", *texts]).encode(), schema=schema)
