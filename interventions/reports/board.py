"""The monthly report's table, for the page and as CSV."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl
from django.utils.translation import gettext as _

from interventions.reports.figures import Visits, by_provider
from interventions.reports.periods import Period
from risk.labels import Policy
from scheduling.models import Clinic, Provider
from scheduling.spreadsheets import guarded


@dataclass(frozen=True)
class Line:
    name: str
    now: Visits
    last_year: Visits
    parts: list["Line"] = field(default_factory=list)

    @classmethod
    def summing(cls, name: str, parts: list["Line"]) -> "Line":
        now = sum((part.now for part in parts), Visits())
        return cls(name, now, sum((part.last_year for part in parts), Visits()), parts)

    @property
    def change(self) -> float | None:
        """In percentage points."""
        now, then = self.now.miss_rate, self.last_year.miss_rate
        return None if now is None or then is None else 100 * (now - then)


def board_report(now: pl.DataFrame, last_year: pl.DataFrame, clinics: Sequence[Clinic]) -> Line:
    """The total, whose parts are clinics, whose parts are providers."""
    this, that = by_provider(now), by_provider(last_year)
    keys = this.keys() | that.keys()
    providers = Provider.objects.filter(pk__in={provider for _clinic, provider in keys})
    names: dict[int | None, str] = dict(providers.values_list("pk", "code"))
    lines = defaultdict(list)
    for key in sorted(keys, key=lambda key: (not key[1], names.get(key[1], "").casefold())):
        name = names.get(key[1]) or _("No provider named")
        lines[key[0]].append(Line(name, this.get(key, Visits()), that.get(key, Visits())))
    parts = [Line.summing(each.name, lines[each.pk]) for each in clinics if each.pk in lines]
    return Line.summing(_("Total"), parts)


def as_csv(report: Line, period: Period, policy: Policy) -> str:
    """Every row repeats the month and the definition, so that it can be pasted on its own."""
    rows = []
    for clinic in report.parts:
        rows.append(_row("clinic", clinic.name, None, clinic))
        rows += [_row("provider", clinic.name, each.name, each) for each in clinic.parts]
    rows.append(_row("total", None, None, report))
    table = pl.DataFrame(rows, infer_schema_length=None).select(
        pl.lit(f"{period.first:%Y-%m}").alias("month"),
        pl.lit(period.is_finished).alias("month_is_finished"),
        pl.lit(period.last).alias("counted_to"),
        pl.all(),
        a_miss_is=pl.lit(str(policy.description)),
    )
    names = (guarded(pl.col(name).cast(pl.String)).alias(name) for name in ("clinic", "provider"))
    return table.with_columns(names).write_csv(include_bom=True)


def _row(level: str, clinic: str | None, provider: str | None, line: Line) -> dict[str, object]:
    def outcomes(figures: Visits) -> dict[str, object]:
        rate = figures.miss_rate
        return {
            "kept_or_missed": figures.counted,
            "missed": figures.missed,
            "miss_rate_percent": None if rate is None else round(100 * rate, 1),
            "unknown": figures.unknown,
        }

    return {
        "level": level,
        "clinic": clinic,
        "provider": provider,
        "visits": line.now.visits,
        "left_out": line.now.left_out,
        **outcomes(line.now),
        "hours_lost": round(line.now.hours_lost, 1),
        "missed_with_no_length": line.now.no_length,
        "slots_released": line.now.released,
        **{f"last_year_{name}": value for name, value in outcomes(line.last_year).items()},
    }
