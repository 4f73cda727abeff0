import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from risk.models import Weather
from risk.weather import open_meteo
from risk.weather.files import read_forecasts
from risk.weather.storing import RANGES, store_forecasts
from scheduling.models import Clinic
from tests.fuzz.damage import cases, misshapen, reworded, spliced
from tests.fuzz.promises import accounted_for_or_refused
from tests.fuzz.samples import WEATHER

pytestmark = pytest.mark.usefixtures("diary")

HOURS = {
    "time": [f"2027-03-11T{hour:02}:00" for hour in range(24)],
    **{name: [1.5] * 24 for name, _ in open_meteo.VARIABLES.values()},
}
ANSWER = {"hourly": HOURS}


def assert_believable():
    for forecast in Weather.objects.values():
        for name, (least, most) in RANGES.items():
            assert forecast[name] is None or least <= forecast[name] <= most


def refresh(monkeypatch, answer):
    Clinic.objects.update(latitude=51.5, longitude=-0.1)
    body = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
    monkeypatch.setattr(open_meteo, "urlopen", lambda *_, **__: io.BytesIO(body))
    open_meteo.refresh_forecasts(Clinic.objects.all())


def test_the_samples_are_valid(monkeypatch):
    refresh(monkeypatch, ANSWER)
    assert Weather.objects.get().precipitation_mm == 36
    assert store_forecasts(read_forecasts(WEATHER.encode(), None, None)) == 2


@cases(15)
@given(
    reworded(WEATHER, r"[^,\n]+").map(str.encode) | spliced(WEATHER.encode()),
    st.sampled_from([None, 3]),
)
def test_a_damaged_file(content, days_ahead):
    with accounted_for_or_refused():
        assert store_forecasts(read_forecasts(content, days_ahead, None)) > 0
        assert_believable()


@cases(25)
@given(
    misshapen(ANSWER)
    | spliced(json.dumps(ANSWER).encode())
    # One value for the whole day.
    | misshapen({name: hours[0] for name, hours in HOURS.items()}, most=1).map(
        lambda hour: {"hourly": {name: [value] * 24 for name, value in hour.items()}}
    )
)
def test_a_damaged_answer_never_stops_the_night(monkeypatch, answer):
    with accounted_for_or_refused():
        refresh(monkeypatch, answer)
        assert_believable()
