import json
import threading
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.core.management import CommandError

from risk.models import Score, Weather
from scheduling.models import Clinic
from tests.clinic import TODAY, at, command, night, send, visit
from tests.risk.test_features import everything_as_of

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _a_visit_tomorrow(db, clock):
    send(visit())


@pytest.fixture
def open_meteo(settings):
    """Answers as Open-Meteo does: each hour's value is the hour, plus any forecast lead."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(query := dict(parse_qsl(urlsplit(self.path).query)))
            first = date.fromisoformat(query.get("start_date", str(TODAY)))
            hours = [(first + timedelta(day), hour) for day in range(2) for hour in range(24)]
            hourly = {"time": [f"{day}T{hour:02}:00" for day, hour in hours]}
            for name in query["hourly"].split(","):
                lead = int(name[-1]) if "previous" in name else 0
                hourly[name] = [None if "wind" in name else hour + lead for _, hour in hours]
            status, body = server.fault or (200, json.dumps({"hourly": hourly}))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.encode())

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.fault = [], None
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    settings.OPEN_METEO_URL = settings.OPEN_METEO_HISTORY_URL = (
        f"http://127.0.0.1:{server.server_port}/"
    )
    Clinic.objects.update(latitude=51.5, longitude=-0.1)
    yield server
    server.shutdown()
    server.server_close()


def temperature_as_of(local):
    return everything_as_of(at(local))["max_temperature_c"][0]


def test_nothing_is_asked_until_a_clinic_has_coordinates(open_meteo):
    Clinic.objects.update(longitude=None)
    night()
    assert open_meteo.asked == []


def test_the_night_scores_with_todays_forecast_and_sends_no_patient_data(open_meteo):
    night()
    night()
    features = Score.objects.get().features
    assert [features[n] for n in ("max_temperature_c", "precipitation_mm", "max_wind_kmh")] == [
        23,
        276,
        None,
    ]
    assert [set(query) for query in open_meteo.asked] == [
        {"latitude", "longitude", "hourly", "timezone", "forecast_days"}
    ]


@pytest.mark.parametrize(
    "fault",
    [(503, ""), (400, '{"error":true}'), (200, "<html>"), (200, '{"hourly":{}}'), (200, "[]")],
)
def test_an_outage_never_stops_the_night(open_meteo, fault):
    open_meteo.fault = fault
    assert night().outreach == 1
    assert not Weather.objects.exists()


def test_past_forecasts_count_from_when_they_were_made(open_meteo, clock):
    clock.move_to("2027-03-13 12:00")
    assert command("fetch_weather", "--from", "2027-03-11") == "New forecasts: 6.\n"
    seen = [temperature_as_of(f"2027-03-{day} 00:00") for day in ("05", "06", "08", "10")]
    assert seen == [None, 23 + 6, 23 + 4, 23 + 2]


def load(tmp_path, text, *options):
    (tmp_path / "weather.csv").write_text(text)
    return command("import_weather", tmp_path / "weather.csv", *options)


def test_a_files_forecasts_replace_each_other_in_time(tmp_path):
    text = """Date;Forecast on;Clinic;Max temperature (C)
        2027-03-11;2027-03-05;north;7,5
        2027-03-11;2027-03-08;;12"""
    assert [load(tmp_path, text) for _ in range(2)] == [
        "New forecasts: 2.\n",
        "New forecasts: 0.\n",
    ]
    assert [temperature_as_of(f"2027-03-0{day} 00:00") for day in (5, 6, 9)] == [None, 7.5, 12]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,precipitation_mm\n2027-01-05,3\n", "Line 2: The day is past.*--days-ahead"),
        ("date,max_temperature_c\n2027-03-11,94\n", "“94” is not a number from -70 to 60"),
        ("date,clinic,max_wind_kmh\n2027-03-11,East,3\n", "no clinic named “East”"),
        ("date,max_wind_kmh\n2027-03-11,3\nsoon,3\n", "Line 3: date “soon” is not a date"),
        ("date,humidity\n2027-03-11,3\n", "at least one of these columns"),
    ],
)
def test_a_bad_weather_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(CommandError, match=message):
        load(tmp_path, text)
    assert not Weather.objects.exists()
