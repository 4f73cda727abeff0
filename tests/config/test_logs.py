import logging

import pytest

from config.logs import WithoutErrorText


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
    logged = WithoutErrorText().format(caplog.records[0])
    assert "ValueError" in logged
    assert "test_logs.py" in logged
    assert name not in logged


def test_the_settings_use_it():
    assert any(isinstance(h.formatter, WithoutErrorText) for h in logging.getLogger().handlers)
