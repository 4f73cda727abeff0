import logging

import pytest
from django.test import Client

from showup.logs import WithoutPatientData


@pytest.mark.parametrize("in_celerys_words", [False, True])
def test_an_errors_text_stays_out_of_the_log(caplog, in_celerys_words):
    name = "Ashwick"
    try:
        int(name)
    except ValueError as error:
        message = (
            ("Task raised: %(exc)s", {"exc": repr(error)}) if in_celerys_words else ("Failed",)
        )
        logging.getLogger("showup").exception(*message)
    logged = WithoutPatientData().format(caplog.records[0])
    assert "ValueError" in logged
    assert "test_logs.py" in logged
    assert name not in logged


def test_the_settings_use_it():
    assert any(isinstance(h.formatter, WithoutPatientData) for h in logging.getLogger().handlers)


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("path", "logged"),
    [
        ("/api/v1/appointments/9434765919/", "Unauthorized: /api/v1/appointments/"),
        ("/nowhere/9434765919", "Not Found: (no route)"),
        ("/admin/choose/9434765919/secret/", "Forbidden (CSRF cookie not set.): /admin/choose/<"),
    ],
)
def test_a_request_is_logged_by_its_route_and_not_by_the_ids_in_its_path(caplog, path, logged):
    Client(enforce_csrf_checks=True).post(path)
    log = "\n".join(map(WithoutPatientData().format, caplog.records))
    assert logged in log
    assert "9434765919" not in log


def test_the_development_server_does_not_log_each_address():
    assert not logging.getLogger("django.server").isEnabledFor(logging.ERROR)
