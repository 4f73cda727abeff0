"""Benefit models for tests: fitted to a made-up trial, or to a pilot that really ran."""

from functools import cache
from itertools import chain
from random import Random

import polars as pl

from benchmarks.uplift_trials import EFFECTS, made_up
from interventions.benefit.fitting import store
from interventions.benefit.loading import Randomised
from interventions.benefit.switching import has_risk_model
from interventions.models import BenefitModel
from risk.models import PolicyChoice
from risk.uplift.study import Study
from risk.uplift.trials import Trial
from tests.clinic import TODAY, night, past_visits, send, team, visit
from tests.piloting import arms, draft, running

OLD, YOUNG = "1957-01-01", "1997-01-01"
EFFECT = EFFECTS | {"stark": lambda risk, inputs: 0.95 * risk * (inputs[:, 0] > 0)}


@cache
def _study(effect, team_id, clinic_id):
    trial = made_up(EFFECT[effect], 10_000, seed=1)
    visits = trial.visits.with_columns(team=team_id, clinic=clinic_id)
    ages = trial.features.select(age=pl.when(pl.col("column_0") > 0).then(70.0).otherwise(30.0))
    return Study.of(Trial(visits, ages))


def stored_model(effect="stark", clinic="North"):
    """From a trial with risks of about 15% to 60%, in which the half who gain are aged 70."""
    serving, policy = team(clinic), PolicyChoice.in_force().key
    visits = pl.DataFrame({"day": [TODAY] * 10_000, "pilot": draft(clinic).pk})
    randomised = Randomised(policy, has_risk_model(), BenefitModel.latest_under(policy), visits, {})
    return store(_study(effect, serving.pk, serving.clinics().get().pk), randomised, by="test")


def lived_pilot(clock, patients=2400):
    """A real round and its outcomes. Calls help the old alone, who miss less than the young."""
    born = [OLD if n % 2 else YOUNG for n in range(patients)]
    visits = [visit(f"a{n}", f"p{n}", "2027-03-18 10:00", birth_date=b) for n, b in enumerate(born)]
    pasts = (
        past_visits(f"p{n}", *["no_show"] * (n % 3 + (b == YOUNG)), *["attended"] * (2 + n % 5))
        for n, b in enumerate(born)
    )
    send(*chain(*pasts), *visits)
    team(outreach_capacity=patients // 10, investigate_capacity=0)
    pilot = running()
    night()
    arm_of, luck = arms(pilot), Random(1)
    clock.move_to("2027-03-19 06:00")
    for each in visits:
        is_helped = each["birth_date"] == OLD and arm_of.get(each["patient_id"]) == "call"
        each["status"] = "no_show" if luck.random() < (0.05 if is_helped else 0.4) else "attended"
    send(*visits)
    return pilot
