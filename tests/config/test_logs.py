import json
import logging

import pytest
from django.test import Client

from showup.logs import JsonWithoutPatientData, WithoutPatientData

in_each_format = pytest.mark.parametrize("formatter", [WithoutPatientData, JsonWithoutPatientData])


@in_each_format
@pytest.mark.parametrize("in_celerys_words", [False, True])
def test_an_errors_text_stays_out_of_the_log(caplog, in_celerys_words, formatter):
    name = "Ashwick"
    try:
        int(name)
    except ValueError as error:
        message = (
            ("Task raised: %(exc)s", {"exc": repr(error)}) if in_celerys_words else ("Failed",)
        )
        logging.getLogger("showup").exception(*message, extra={"data": {"exc": repr(error)}})
    logged = formatter().format(caplog.records[0])
    assert "ValueError" in logged
    assert "test_logs.py" in logged
    assert name not in logged


def test_the_settings_use_it():
    assert any(isinstance(h.formatter, WithoutPatientData) for h in logging.getLogger().handlers)


@in_each_format
@pytest.mark.django_db
@pytest.mark.parametrize(
    ("path", "logged"),
    [
        ("/api/v1/appointments/9434765919/", "Unauthorized: /api/v1/appointments/"),
        ("/nowhere/9434765919", "Not Found: (no route)"),
        ("/admin/choose/9434765919/secret/", "Forbidden (CSRF cookie not set.): /admin/choose/<"),
    ],
)
def test_a_request_is_logged_by_its_route_and_not_by_the_ids_in_its_path(
    caplog, path, logged, formatter
):
    caplog.set_level("INFO", "showup")
    Client(enforce_csrf_checks=True).post(f"{path}?q=9434765919")
    log = "\n".join(map(formatter().format, caplog.records))
    assert logged in log
    assert "9434765919" not in log


def test_the_development_server_does_not_log_each_address():
    assert not logging.getLogger("django.server").isEnabledFor(logging.ERROR)


@pytest.mark.django_db
@pytest.mark.parametrize(("given", "is_kept"), [("0af7651916cd43dd" * 2, True), ("Ashwick", False)])
def test_every_line_about_a_request_has_the_id_that_its_answer_has(caplog, given, is_kept):
    caplog.set_level("INFO", "showup")
    caplog.handler.setFormatter(JsonWithoutPatientData())
    answer = Client().get("/api/v1/key/", headers={"X-Request-ID": given})
    lines = [json.loads(line) for line in caplog.text.splitlines()]
    assert [line["request_id"] for line in lines] == [answer["X-Request-ID"]] * 2
    assert (answer["X-Request-ID"] == given) is is_kept
    assert lines[0].items() >= {"method": "GET", "route": "/api/v1/key/", "status": 401}.items()
