import pytest

from tests.api_client import Partner
from tests.clinic import past_visits, send, visit

pytest.register_assert_rewrite("tests.fuzz.promises")


@pytest.fixture
def diary(db, clock):
    """Something for damaged input to clash with."""
    send(*past_visits("p1", "no_show"), visit(phone="0161 496 0001"), visit("a2", "p2"))


@pytest.fixture
def feed(diary):
    return Partner(requests_a_minute=10**6)
