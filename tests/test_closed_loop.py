"""The closed-loop benchmark's first days, across one monthly retraining.

Decay takes months to show in the scores, so this checks its cause: what the second model learns.
"""

from datetime import date

import polars as pl
import pytest
from django.template.loader import render_to_string
from django.utils import timezone

from benchmarks.loop.living import Loop, Setting, Way
from benchmarks.loop.measuring import decisions_with_truth, figures
from interventions.models import Intervention, Participant
from interventions.pilots.controls import weighted_controls
from interventions.windows import team_horizons
from risk.labels import SLOT_LOST
from risk.learning.examples import training_examples
from risk.loading import load_everything
from risk.models import RiskModel
from risk.reports import model_report
from scheduling import bulk
from scheduling.models import Appointment

pytestmark = [pytest.mark.django_db, pytest.mark.slow]
SHORT = Setting(date(2026, 1, 23), days=11, days_before=110, visits_a_day=30, outreach=9)


@pytest.mark.parametrize("way", [Way.DEFAULTS, Way.HOLD_OUT, Way.NAIVE])
def test_only_a_naive_run_learns_what_calls_changed(clock, way):
    loop = Loop(SHORT, way, clock.traveller)
    for day in loop.working_days():
        loop.live(day)

    history = load_everything(SLOT_LOST).with_controls(weighted_controls())
    ids = bulk.read(Appointment.objects.all(), appointment="id", appointment_id="external_id")
    learned = training_examples(history, timezone.now(), team_horizons).visits
    learned = learned.join(ids, "appointment").join(loop.system.truth, "appointment_id")
    hidden_by_calls = learned.filter(pl.col("would_miss") & ~pl.col("missed"))
    assert bool(len(hidden_by_calls)) is (way == Way.NAIVE)

    _first, second = RiskModel.objects.order_by("pk")
    evidence = second.evidence["figures"]
    page = render_to_string("risk/report.html", model_report(second))
    assert (f"left out: {evidence['listed']} of them" in page) is (way != Way.NAIVE)
    assert ("weighted to stand for" in page) is (way == Way.HOLD_OUT)
    assert (evidence["effective_visits"] < evidence["visits"]) is (way == Way.HOLD_OUT)
    controls = Participant.objects.filter(arm=Participant.Arm.CONTROL).values("patient")
    assert not Intervention.objects.filter(patient__in=controls).exists()

    found = figures(decisions_with_truth(loop.system), SHORT)
    gap, error = found["gap"]
    assert abs(gap) < 5 + 2 * error
    assert found["true"][0] > 100 * loop.system.truth["risk"].mean()
