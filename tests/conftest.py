import gc
from datetime import datetime

import pytest
import time_machine
from hypothesis import HealthCheck, settings

from tests.carriers import smtp, twilio  # noqa: F401
from tests.clinic import NOW, Clock
from tests.partner import partner  # noqa: F401

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def clock():
    """Wednesday 10 March 2027, 06:00 in London, and running."""
    with time_machine.travel(datetime.fromisoformat(NOW).timestamp()) as traveller:
        yield Clock(traveller)


def pytest_collection_finish():
    # Otherwise every full collection walks all of Django, Polars and the tests again.
    gc.freeze()
