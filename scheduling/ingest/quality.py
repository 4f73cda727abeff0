"""Doubts about rows that can be read. They are loaded all the same, and the import says so."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta

import polars as pl
from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from scheduling.ingest.timing import CLOCK_SKEW, Timing
from scheduling.statuses import ABSENT, BOOKED, CALLED_OFF, CAME, Status

OLDEST = 115
FURTHEST_AHEAD = timedelta(days=5 * 365)
LINES_KEPT = 5
CHECKS = {
    "booked_after_visit": _("Booked after the day of the visit"),
    "changed_before_booking": _("Cancelled or moved before it was booked"),
    "dated_in_future": _("Booked, changed or updated in the future"),
    "outcome_in_future": _("Attended or missed on a day that has not come"),
    "too_far_ahead": _("More than five years ahead"),
    "born_after_visit": _("Born after the visit"),
    "born_in_future": _("Born in the future"),
    "impossible_age": _("Older than 115"),
    "repeated_row": _("Repeats an earlier row"),
    "double_booking": _("Same patient, clinic and time as another appointment"),
    "no_outcome": _("Past visit with no outcome"),
}


@dataclass(frozen=True)
class Doubt:
    label: str | Promise
    rows: int
    lines: list[int]

    def __str__(self) -> str:
        more = "…" * (self.rows > len(self.lines))
        lines = ", ".join(map(str, self.lines))
        return _("%(label)s: %(rows)s (line %(lines)s).") % {
            "label": self.label,
            "rows": f"{self.rows:,}",
            "lines": lines + more,
        }


def doubts_about_visits(rows: pl.DataFrame, timing: Timing) -> pl.DataFrame:
    """Takes rows in the order they were written. Returns each `line`, and a flag for each check."""
    day, status, visit = pl.col("day"), pl.col("status"), pl.col("appointment_id")
    now = pl.coalesce(pl.lit(timing.extracted_at), timing.now)
    today, written_on = (timing.clocks.wall_time(at).dt.date() for at in (timing.now, now))
    is_last = visit.is_last_distinct()
    stands = is_last & ~status.is_in([*CALLED_OFF, Status.ENTERED_IN_ERROR.value])
    slot = pl.when(stands, pl.col("patient_id").is_not_null(), pl.col("start").is_not_null()).then(
        pl.struct("patient_id", "clinic_id", "provider_id", "start").hash()
    )
    said = pl.struct(visit, "day", "start", "status", "updated_at").hash()
    return rows.select(
        "line",
        booked_after_visit=pl.col("booked_on") > day,
        changed_before_booking=pl.col("changed_on") < pl.col("booked_on"),
        dated_in_future=(pl.max_horizontal("booked_on", "changed_on") > today + CLOCK_SKEW)
        | (pl.col("updated_from") > timing.now + CLOCK_SKEW),
        outcome_in_future=status.is_in([*CAME, *ABSENT]) & (day > today),
        too_far_ahead=day > today + FURTHEST_AHEAD,
        born_after_visit=pl.col("birth_date") > day,
        impossible_age=_is_too_old(day.fill_null(today)) | (pl.col("age") > OLDEST),
        repeated_row=~said.is_first_distinct(),
        double_booking=slot.is_not_null() & ~slot.is_first_distinct(),
        no_outcome=is_last & (status == BOOKED) & (day < written_on),
    )


def doubts_about_patients(rows: pl.DataFrame, timing: Timing) -> pl.DataFrame:
    today = pl.lit(timing.arrived_at.date())
    return rows.select(
        "line",
        born_in_future=pl.col("birth_date") > today + CLOCK_SKEW,
        impossible_age=_is_too_old(today) & ~pl.col("deceased").fill_null(False),
        repeated_row=~pl.struct("patient_id", "updated_at").hash().is_first_distinct(),
    )


def summarise(flags: pl.DataFrame) -> dict[str, dict]:
    found = {check: flags.filter(check)["line"] for check in CHECKS if check in flags.columns}
    return {
        check: {"rows": len(lines), "lines": lines.bottom_k(LINES_KEPT).sort().to_list()}
        for check, lines in found.items()
        if len(lines)
    }


def combine(summaries: Iterable[Mapping[str, dict]]) -> dict[str, dict]:
    total: dict[str, dict] = {}
    for summary in summaries:
        for check, found in summary.items():
            so_far = total.get(check, {"rows": 0, "lines": []})
            lines = sorted(so_far["lines"] + found["lines"])[:LINES_KEPT]
            total[check] = {"rows": so_far["rows"] + found["rows"], "lines": lines}
    return total


def doubts_in(summary: Mapping[str, dict]) -> list[Doubt]:
    return [Doubt(label, **summary[check]) for check, label in CHECKS.items() if check in summary]


def _is_too_old(on: pl.Expr) -> pl.Expr:
    return pl.col("birth_date").dt.offset_by(f"{OLDEST + 1}y") <= on
