"""A report as files that can leave the building."""

import secrets

import polars as pl
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from interventions.pilots.results.outcomes import ATTENDED, EVENTUALLY, IS_DUE, MISSED
from interventions.pilots.results.report import Report
from risk.evidence.fairness import FEWEST_PATIENTS
from scheduling import audit
from scheduling.spreadsheets import guarded
from scheduling.templatetags.showup import data_is_simulated

RISK_STEP = 0.05


class TooFewPatients(Exception):
    pass


def as_html(report: Report, *, by: str) -> str:
    audit.record(audit.Action.EXPORTED, f"Report of {report.pilot}", by=by, subject=report.pilot)
    return render_to_string("interventions/pilot_reports/file.html", {"report": report})


def as_csv(report: Report, *, by: str) -> str:
    """One row a visit, with no id, date, place or personal detail."""
    if len(report.firsts) < FEWEST_PATIENTS:
        raise TooFewPatients(
            _("With fewer than %d patients, a row could be recognised.") % FEWEST_PATIENTS
        )
    visits, pilot = report.records.visits, report.pilot
    risk = (pl.col("risk") / RISK_STEP).round() * RISK_STEP
    rows = visits.select(
        pilot=guarded(pl.lit(pilot.name)),
        data=pl.lit("simulated" if data_is_simulated() else "real"),
        results=pl.lit("interim" if report.is_interim else "final"),
        patient=_renumbered(visits["person"]),
        stratum=_if_common(_renumbered(visits["stratum"])),
        arm="arm",
        is_first="is_first",
        by_model="by_model",
        by_rule="by_rule",
        risk=_if_common(risk),
        outcome="ending",
        **{
            name: pl.when(IS_DUE).then(happened)
            for name, happened in {
                "missed": MISSED,
                "attended": ATTENDED,
                "attended_eventually": EVENTUALLY,
                "tried": pl.col("tried"),
                "reached": pl.col("reached"),
            }.items()
        },
    )
    what = f"De-identified rows of {pilot}"
    audit.record(audit.Action.EXPORTED, what, by=by, subject=pilot, patients=visits["patient"])
    # In order of their contents, so that nothing is left of the order of enrolment.
    rows = rows.sort("patient", pl.all().exclude("patient"))
    return rows.cast({pl.Boolean: pl.Int8}).write_csv(float_precision=2)


def _renumbered(values: pl.Series) -> pl.Expr:
    """Drawn afresh and never kept, so no number leads back to a record or to another file."""
    distinct = values.unique().to_list()
    secrets.SystemRandom().shuffle(distinct)
    numbers = {value: number for number, value in enumerate(distinct, 1)}
    return pl.col(values.name).replace_strict(numbers, return_dtype=pl.Int64)


def _if_common(value: pl.Expr) -> pl.Expr:
    return pl.when(pl.col("person").n_unique().over(value) >= FEWEST_PATIENTS).then(value)
