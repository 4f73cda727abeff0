"""Builds test states through the product's own functions."""

import csv
import io
import json
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from django.contrib.auth.models import Group, User
from django.core.management import call_command
from django.db import transaction
from django.utils import timezone

from interventions.models import ClinicRules, Team
from interventions.nightly import run_night
from interventions.roles import CALLER, create_roles
from interventions.teams import adopt_new_clinics
from interventions.worklists import entries_of
from scheduling.ingest import Delivery, Reading, ingest
from scheduling.ingest.records import rows_from_records
from scheduling.models import Appointment, Clinic, Patient
from scheduling.simulation.loading import load_simulation
from scheduling.simulation.system import simulate

ZONE = "Europe/London"
NOW = "2027-03-10T06:00:00+00:00"
TODAY = date(2027, 3, 10)
ROOT = Path(__file__).parent.parent
SHARED_DATA = ROOT.parent / "shared" / "data"
needs_shared_data = pytest.mark.skipif(not SHARED_DATA.is_dir(), reason="needs ../shared/data")


def at(local, zone=ZONE):
    return datetime.fromisoformat(local).replace(tzinfo=ZoneInfo(zone)).astimezone(UTC)


class Clock:
    def __init__(self, traveller):
        self.traveller = traveller

    def move_to(self, local, zone=ZONE):
        self.traveller.move_to(at(local, zone).timestamp())

    def advance(self, **delta):
        self.traveller.move_to((timezone.now() + timedelta(**delta)).timestamp())


def visit(id="a1", patient="p1", start="2027-03-11 10:00", status="booked", **more):
    row = {"appointment_id": id, "patient_id": patient, "start": start, "status": status}
    return {"clinic": "North", "booked_at": "2027-01-04 09:00", **row, **more}


def past_visits(patient, *statuses, **more):
    """Weekly visits that end a week before today, each booked a month ahead."""
    days = [TODAY - timedelta(weeks=n) for n in range(len(statuses), 0, -1)]
    return [
        visit(
            f"{patient}-{day}", patient, f"{day} 10:00", status, booked_at=str(day - timedelta(30))
        )
        | more
        for day, status in zip(days, statuses, strict=True)
    ]


def send(*records, source="pas", channel="file", zone=ZONE, dry_run=False, reading=None, **options):
    fields = list(dict.fromkeys(name for record in records for name in record))
    rows, reading = rows_from_records(records, fields), Reading(timezone=zone, **reading or {})
    return ingest(Delivery(rows, source, channel, "test", reading, **options), dry_run=dry_run)


def results(receipt):
    return receipt.rows["result"].to_list()


def causes(receipt):
    return receipt.rejections["cause"].to_list()


def appointment(id="a1"):
    return Appointment.objects.get(external_id=id, is_current=True)


def patient(id="p1"):
    return Patient.objects.get(external_id=id)


def command(*args):
    out = io.StringIO()
    call_command(*map(str, args), stdout=out, stderr=io.StringIO())
    return json.loads(out.getvalue()) if "--json" in args else out.getvalue()


def exported():
    """Each appointment's filled cells, by id."""
    rows = csv.DictReader(io.StringIO(command("export_appointments")))
    return {row["appointment_id"]: {k: v for k, v in row.items() if v} for row in rows}


def team(clinic="North", **settings):
    adopt_new_clinics()
    Team.objects.filter(rules__clinic__name=clinic).update(**settings)
    return Team.objects.get(rules__clinic__name=clinic)


def rules(clinic="North", **settings):
    adopt_new_clinics()
    ClinicRules.objects.filter(clinic__name=clinic).update(**settings)
    return ClinicRules.objects.get(clinic__name=clinic)


def night(clinic="North", day=None):
    serving = team(clinic)
    run = run_night(serving, day or serving.today(), by="test")
    assert not run.error
    return run


def listed(run, queue="outreach"):
    return [e.item.patient.external_id for e in entries_of(run) if e.queue == queue]


def decisions(run):
    return dict(run.decisions.values_list("appointment__external_id", "reason"))


def staff(name="caller", role=CALLER, clinics=("North",)):
    if not Group.objects.exists():
        create_roles("default")
    user = User.objects.create_user(name, password="pass", is_staff=True)
    user.groups.add(*Group.objects.filter(name=role))
    user.clinics.set(Clinic.objects.filter(name__in=clinics))
    return user


def load_simulated(appointments=6000, clinics=2, seed=1, today=TODAY):
    return load_simulation(simulate(appointments, clinics, seed, today), by="test")


@contextmanager
def rolled_back():
    """For property tests, whose examples share one database."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
