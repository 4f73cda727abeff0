import pytest

from tests.reminding import book, booking, round_at


@pytest.fixture(autouse=True)
def _on_wednesday(db, clock):
    """Every test here has a database and the test clock."""


@pytest.fixture
def reminded(twilio, clock):
    """The text that Ann was sent about Saturday."""
    book(booking())
    round_at(clock, "2027-03-10 10:00")
    [text] = twilio.texts
    return text
