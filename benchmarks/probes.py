"""The timings that need to be inside Django. Run by `speed`, on its scratch database."""

import os
import resource
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from itertools import count
from typing import Any

import django
import numpy as np

os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
django.setup()

# ruff: noqa: E402, T201
import tablib
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone
from import_export.fields import Field
from import_export.resources import modelresource_factory

from interventions.models import Run, Team, WorkItem
from risk.features import compute_features
from risk.history import DIARY_ORDER
from risk.labels import SLOT_LOST
from risk.learning.examples import calendar_days, scoring_moments
from risk.loading import load_everything
from scheduling import bulk
from scheduling.api_keys import issue_key
from scheduling.models import Appointment, Clinic, Patient, Source

ROWS_FOR_COMPARISON = 20_000


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def requests() -> None:
    client, item = Client(), WorkItem.objects.earliest("pk")
    client.force_login(User.objects.create_superuser("benchmark"))
    key = {"Authorization": f"Bearer {issue_key(Source.objects.get(), 'x', by='benchmark')[1]}"}
    booking = {"clinic": Clinic.objects.earliest("pk").name, "status": "booked"}
    booking |= {"start": f"{timezone.localdate() + timedelta(9)} 10:00"}
    numbers = count()

    def get(url: str) -> None:
        if client.get(url, secure=True, headers=key, follow=True).status_code != 200:
            raise RuntimeError(url)

    def post(size: int) -> None:
        ids = [f"x{next(numbers)}" for _ in range(size)]
        records = [{**booking, "appointment_id": each, "patient_id": each} for each in ids]
        url = "/api/v1/appointments/"
        if (
            client.post(url, records, "application/json", secure=True, headers=key).json()[
                "created"
            ]
            != size
        ):
            raise RuntimeError(url)

    def what_if() -> None:
        slot = {"patient_id": item.patient.external_id, "clinic": booking["clinic"]}
        url, slot["start"] = "/api/v1/scores/what-if/", booking["start"]
        if client.post(url, slot, "application/json", secure=True, headers=key).status_code != 200:
            raise RuntimeError(url)

    def search(text: str) -> None:
        url = "/admin/interventions/patientsearch/"
        client.post(url, {"q": text}, secure=True)
        get(f"{url}?results")

    # Every list and report that the admin has.
    any_page: Any = client.get("/admin/password_change/", secure=True)
    lists = {
        str(page["name"]): partial(get, page["admin_url"])
        for app in any_page.context_data["available_apps"]
        for page in app["models"]
    }
    probes: dict[str, Callable[[], object]] = {
        **lists,
        "call card": lambda: get(f"/admin/interventions/workitem/{item.pk}/"),
        "search by name": lambda: search(item.patient.family_name),
        "search by phone": lambda: search(item.patient.phone),
        "model page": lambda: get("/admin/risk/riskmodel/1/change/"),
        "100 scores by API": lambda: get("/api/v1/scores/"),
        "what-if by API": what_if,
        "1 appointment by API": lambda: post(1),
        "1,000 appointments by API": lambda: post(1000),
    }
    for title, probe in probes.items():
        first = seconds(probe) * 1000
        median, p95 = np.quantile([seconds(probe) * 1000 for _ in range(20)], [0.5, 0.95])
        print(
            f"{title}: first {first:.0f} ms, median {median:.0f} ms, p95 {p95:.0f} ms", flush=True
        )


def arrivals() -> None:
    """From posting a booking for a patient with a past until they are on the largest list."""
    run = Run.objects.latest("scored")
    Team.objects.filter(pk=run.team_id).update(outreach_capacity=1000)
    run.team.rules.update(risk_threshold=0)
    key = {"Authorization": f"Bearer {issue_key(Source.objects.get(), 'y', by='benchmark')[1]}"}
    clinic = run.team.clinics()[0]
    known = Patient.objects.filter(appointments__clinic=clinic, work_items=None, deceased=None)
    patients = known.exclude(do_not_contact=True).values_list("external_id", flat=True).distinct()
    booking = {"clinic": clinic.name, "status": "booked", "start": f"{run.last_day} 10:00"}
    booking["booked_at"] = str(run.date - timedelta(30))

    def arrive(ids: list[str]) -> None:
        records = [{**booking, "appointment_id": f"y{id}", "patient_id": id} for id in ids]
        decided = run.decisions.count() + len(ids)
        Client().post(
            "/api/v1/appointments/", records, "application/json", secure=True, headers=key
        )
        while run.decisions.count() < decided:
            time.sleep(0.02)

    ids = list(patients[:521])
    arrive(ids[:1])
    median, p95 = np.quantile([seconds(partial(arrive, [id])) for id in ids[1:21]], [0.5, 0.95])
    print(f"1 arrival on a run of {run.scored}: median {median:.2f} s, p95 {p95:.2f} s")
    print(f"{len(ids[21:])} arrivals at once: {seconds(partial(arrive, ids[21:])):.2f} s")


def features() -> None:
    nine = [
        "id",
        "patient",
        "clinic",
        "provider",
        "visit_type",
        "day",
        "start",
        "booked_at",
        "status",
    ]
    print(f"T: {seconds(lambda: bulk.read(Appointment.objects.all(), *nine)):.2f} s")

    def for_all_rows() -> None:
        history = load_everything(SLOT_LOST)
        moments = scoring_moments(
            history, history.diary.select("appointment", "clinic", *DIARY_ORDER), calendar_days(1)
        )
        compute_features(history, history.awaited(moments.select("appointment", "moment")))

    elapsed, peak = seconds(for_all_rows), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"all features, with loading: {elapsed:.1f} s, {peak / 2**20:.2f} GB", flush=True)


def django_import_export() -> None:
    """At its best: bulk mode, the appointment table alone, and links already resolved to ids."""
    skipped = {"id", "extras"}
    fields = [field.attname for field in Appointment._meta.fields if field.name not in skipped]
    rows = Appointment.objects.values(*fields)[:ROWS_FOR_COMPARISON]
    values = (
        [(row | {"external_id": f"copy{n}"})[name] for name in fields] for n, row in enumerate(rows)
    )
    dataset = tablib.Dataset(*values, headers=fields)
    options = {"use_bulk": True, "skip_diff": True, "force_init_instance": True, "fields": fields}
    ids = {name: Field(attribute=name, column_name=name) for name in fields if name.endswith("_id")}
    resource_class = modelresource_factory(Appointment, meta_options=options, custom_fields=ids)
    elapsed = seconds(lambda: resource_class().import_data(dataset, raise_errors=True))
    print(f"django-import-export: {len(dataset) / elapsed:,.0f} rows/s")


if __name__ == "__main__":
    requests()
    arrivals()
    features()
    django_import_export()
