import pytest
from django.db.models.functions import Left, Length

from risk.damage import CHECK
from risk.models import Alert, RiskModel, Training
from tests.clinic import team
from tests.faults import hospital, traps
from tests.faults.users import Caller

pytestmark = pytest.mark.slow


def cut_short(model):
    half = Left("stored_predictor", Length("stored_predictor") / 2)
    RiskModel.objects.filter(pk=model.pk).update(stored_predictor=half)


def test_the_last_good_model_makes_the_lists_while_a_new_one_is_trained(site):
    good, latest = RiskModel.objects.order_by("data_until")
    cut_short(latest)
    trap = site.trap(*traps.STORING_A_MODEL)
    hospital.night_falls()
    site.worker()
    site.tick_until(hospital.night_is_over)
    hospital.assert_one_whole_night()
    assert {run.model for run in hospital.tonight()} == {good}
    assert "The newest model was damaged" in hospital.worklist().text

    alert = site.tick_until(Alert.objects.filter(check_name=CHECK).first)
    assert f"{latest}. {good} is in use" in alert.message

    trap.open()
    replacing = Training.objects.filter(started_by="schedule").exclude(model=None)
    assert site.tick_until(replacing.first).model.is_readable


def test_a_list_outlives_the_model_that_scored_it(site):
    cut_short(team().runs.latest_list().model)
    caller = Caller(site, "Ann")
    site.web()
    assert "the model that gave this risk is damaged" in caller.opens("changelist")
    assert caller.makes_a_call()
