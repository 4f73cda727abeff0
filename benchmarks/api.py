"""Times the API on the configured database, which must be a scratch one with a trained model."""

import os
import random
from collections.abc import Callable
from datetime import timedelta
from uuid import uuid4

import django
import numpy as np

os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
django.setup()

# ruff: noqa: E402, S311, T201
from django.conf import settings
from django.test import Client
from django.utils import timezone

from benchmarks.probes import seconds
from scheduling.api_keys import issue_key
from scheduling.models import Appointment, Source


def main() -> None:
    source = Source.objects.get(is_simulated=True)
    key = {"Authorization": f"Bearer {issue_key(source, 'Benchmark', by='benchmark')[1]}"}
    client = Client(headers=key, SERVER_NAME=settings.ALLOWED_HOSTS[0])
    visits = Appointment.objects.filter(day=timezone.localdate(), clinic__codes__source=source)
    people = list(visits.values_list("patient__external_id", "clinic__codes__code"))
    start, choose = f"{timezone.localdate() + timedelta(21)}T10:00", random.Random(0).choice

    def slot() -> dict[str, str]:
        return dict(zip(("patient_id", "clinic"), choose(people), strict=True), start=start)

    def post(path: str, body: object) -> None:
        answer = client.post(f"/api/v1/{path}/", body, "application/json", secure=True)
        if answer.status_code != 200 or answer.json().get("rejected"):
            raise RuntimeError(answer.text[:200])

    def book(size: int) -> None:
        new = {"status": "booked"}
        post("appointments", [slot() | new | {"appointment_id": str(uuid4())} for _ in range(size)])

    probes: list[tuple[str, int, Callable[[], object]]] = [
        ("What-if", 200, lambda: post("scores/what-if", slot())),
        ("100 appointments read", 20, lambda: client.get("/api/v1/appointments/", secure=True)),
        ("1 appointment posted", 40, lambda: book(1)),
        ("5,000 appointments posted", 3, lambda: book(5000)),
    ]
    for title, times, probe in probes:
        probe()
        median, p95 = np.quantile([seconds(probe) * 1000 for _ in range(times)], [0.5, 0.95])
        print(f"{title}: median {median:.0f} ms, p95 {p95:.0f} ms", flush=True)


if __name__ == "__main__":
    main()
