from datetime import timedelta

import pytest
from django.utils import timezone

from interventions.schedule import claim_training
from risk.damage import check_stored_models
from risk.estimators import Predictor
from risk.labels import SLOT_LOST
from risk.models import RiskModel, Training
from tests.clinic import send, visit

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
WHOLE = Predictor().model_dump_json()


def store(text=WHOLE, days_ago=0, status="approved"):
    until = timezone.now() - timedelta(days=days_ago)
    facts = {"kind": "miss_rate", "policy": SLOT_LOST.key, "last_day": until.date(), "evidence": {}}
    return RiskModel.objects.create(status=status, data_until=until, stored_predictor=text, **facts)


def damage(model, text=""):
    RiskModel.objects.filter(pk=model.pk).update(stored_predictor=text)


def in_use():
    return RiskModel.objects.in_use_at(timezone.now())


def is_fine():
    return [finding.is_fine for finding in check_stored_models(timezone.now())] == [True]


@pytest.mark.parametrize("text", ["", WHOLE[:-9], "{}"], ids=["empty", "cut short", "still valid"])
def test_a_damaged_model_gives_way_to_the_last_good_one(text):
    good, latest = store(days_ago=1), store()
    damage(latest, text)
    assert in_use() == good
    assert RiskModel.objects.get(status="damaged") == latest


def test_with_none_that_can_be_read_there_is_no_model():
    damage(store(days_ago=1))
    store('{"format": 99}')
    assert in_use() is None


def test_a_check_up_finds_damage_to_a_model_that_is_already_in_memory():
    model = store()
    assert is_fine()
    damage(model)
    assert not is_fine()
    assert in_use() is None


@pytest.mark.parametrize("days", [0, 5])
def test_the_alert_lasts_for_a_day_and_until_the_model_is_replaced(clock, days):
    damage(store())
    assert not is_fine()
    clock.advance(days=days)
    assert not is_fine()
    store()
    assert is_fine() == bool(days)


def test_a_model_that_is_damaged_on_the_day_of_its_training_is_replaced_that_day_once():
    send(visit())
    model, now = store(), timezone.now()
    Training.objects.create(scheduled_for=now.date(), finished_at=now, model=model)
    assert not claim_training(timezone.now())
    damage(model)
    assert in_use() is None
    again = claim_training(timezone.now())
    again.finished_at = timezone.now()
    again.save()
    assert not claim_training(timezone.now())
