from typing import Any

import polars as pl
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from interventions.pilots.cut_off import estimating
from interventions.pilots.cut_off.estimating import BANDWIDTH, OTHER_BANDWIDTHS
from interventions.pilots.cut_off.loading import load_chances
from interventions.reports.forms import DashboardForm
from interventions.reports.views import report_page
from risk.evidence.charts import Axis
from risk.models import PolicyChoice


def cut_off_page(request: HttpRequest) -> HttpResponse:
    form = DashboardForm({"period": "12-months", **request.GET.dict()}, request.user)
    title, policy = _("Without randomising"), PolicyChoice.in_force()
    if not form.is_valid() or not form.clinics:
        return report_page(request, "cut_off", title, form)
    found = findings(load_chances(form.clinics, form.days, policy))
    return report_page(request, "cut_off", title, form, policy=policy, **found)


def findings(chances: pl.DataFrame) -> dict[str, Any]:
    fit = estimating.fit(chances)
    found = {
        "fit": fit,
        "nights": chances["run"].n_unique(),
        "fewest_patients": estimating.FEWEST_PATIENTS_A_SIDE,
        "fewest_misses": estimating.FEWEST_MISSES_A_SIDE,
    }
    if not fit.effect:
        return found
    narrow, wide = (estimating.fit(chances, bandwidth) for bandwidth in OTHER_BANDWIDTHS)
    checks = [(label, step, step.covers(0)) for label, step in estimating.checks(chances)]
    bins = estimating.bins(chances)
    return found | {
        "fits": [narrow, fit, wide],
        "checks": checks,
        "is_clear": not fit.effect.covers(0),
        "is_balanced": all(passes for *_about, passes in checks),
        "is_steady": all(e.effect.value * fit.effect.value > 0 for e in (narrow, wide) if e.effect),
        "usual_cut_off": chances.select(1 / (1 + (-pl.median("cut_off")).exp())).item(),
        "unknown": chances.filter(estimating.DISTANCE.abs() < BANDWIDTH)["unknown"].mean(),
        "charts": [(_("Listed"), _dots(bins, "listed")), (_("Missed"), _dots(bins, "missed"))],
    }


def _dots(bins: pl.DataFrame, share: str) -> dict[str, Any]:
    """In per cent of the plot, with the cut-off in the middle."""
    across, up = Axis(-BANDWIDTH, BANDWIDTH, BANDWIDTH), Axis.covering(bins[share].to_list())
    return {
        "ticks": [(up.place(tick, 100, 0), f"{100 * tick:.3g}%") for tick in up.ticks()],
        "dots": [
            (across.place(x, 0, 100), up.place(y, 100, 0), y)
            for x, y in bins.select("middle", share).rows()
        ],
    }
