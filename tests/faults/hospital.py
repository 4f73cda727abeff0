"""What each test starts from: yesterday's lists, a model for this month, and no night due yet."""

import csv
import io
import uuid
from datetime import UTC, datetime, time, timedelta

import time_machine
from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from interventions.models import Decision, Run, Team, WorkItem
from interventions.monitoring import monitor
from interventions.teams import train_for_teams
from risk.models import RiskModel, Score, Training
from scheduling.imports.profiles import Profile
from scheduling.imports.upload_jobs import import_upload
from scheduling.imports.uploads import add_upload
from scheduling.ingest.chunks import CHUNK_ROWS
from scheduling.models import Appointment, Clinic, Outcome, Source
from tests.clinic import load_simulated, night, rules, send, staff, team, visit

PATIENTS = 80
PHONES = [f"+44770090010{n}" for n in range(6)]
FILE_ROWS = CHUNK_ROWS + 1
NOT_READY = "list is not ready yet"


def zone_at_noon():
    """Real processes keep real time, and no test should meet midnight or the quiet hours."""
    return f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"


def booking(name, **more):
    """For a day that is on both yesterday's list and today's."""
    today = timezone.localdate()
    start, booked_at = f"{today + timedelta(2)} 10:00", f"{today - timedelta(30)} 09:00"
    return visit(f"visit-{name}", f"patient-{name}", start, booked_at=booked_at, **more)


def yesterday():
    return time_machine.travel((timezone.now() - timedelta(days=1)).timestamp())


def open_north():
    """A clinic that is open every day and lists everyone."""
    bookings = [booking(n, phone=PHONES[n] if n < len(PHONES) else "") for n in range(PATIENTS)]
    with yesterday():
        send(*bookings, zone=settings.TIME_ZONE)
        team(outreach_capacity=1000)
        Clinic.objects.filter(name="North").update(weekdays="1234567")
        rules(risk_threshold=0)
        night()
    send(*bookings, zone=settings.TIME_ZONE)  # Nobody is reminded without a live feed.
    staff()


def build():
    with yesterday():
        load_simulated(3000, 3, today=timezone.localdate())
        model = train_for_teams(Training.objects.create(started_by="test")).model
        # Which day's simulation passes the gate is not what is tested here.
        RiskModel.objects.update(status="approved")
    open_north()
    RiskModel.objects.create(
        **{name: getattr(model, name) for name in ("kind", "policy", "last_day", "evidence")},
        status="approved",
        stored_predictor=model.stored_predictor,
        data_until=timezone.now(),
    )
    Team.objects.update(timezone=settings.TIME_ZONE, run_time=time.max)
    monitor()


def night_falls():
    Team.objects.update(run_time=time.min)


def training_falls_due():
    RiskModel.objects.update(data_until=timezone.now() - timedelta(days=40))


def tonight():
    return Run.objects.filter(date=timezone.localdate())


def night_is_over():
    return tonight().published().count() == Team.objects.count()


def assert_one_whole_night():
    decisions = Decision.objects.filter(run__in=tonight())
    assert not tonight().exclude(error="").exists()
    assert decisions.filter(run__team=team()).count() == PATIENTS
    assert Score.objects.filter(scored_at__date=timezone.localdate()).count() == decisions.count()
    assert WorkItem.objects.filter(team=team()).count() == PATIENTS


def worklist():
    """North's, as its caller sees it."""
    client = Client()
    client.force_login(User.objects.get(username="caller"))
    page = client.get(reverse("admin:interventions_workitem_changelist"))
    assert page.status_code == 200
    return page


def assert_staff_have_the_last_list():
    page = worklist()
    assert page.context["run"].date == timezone.localdate() - timedelta(days=1)
    assert (page.context["total"], page.context["is_workable"]) == (PATIENTS, True)
    assert NOT_READY in page.text


def assert_staff_have_the_new_list():
    page = worklist()
    assert (page.context["run"].date, page.context["total"]) == (timezone.localdate(), PATIENTS)
    assert NOT_READY not in page.text


def past_visits_file(rows=FILE_ROWS):
    """By default, just long enough to be committed in two chunks."""
    day = timezone.localdate() - timedelta(days=400)
    file = io.StringIO()
    csv.writer(file).writerows(
        [
            ["appointment_id", "patient_id", "clinic", "start", "status"],
            *(
                [f"old-{n}", f"old-{n % 500}", "North", f"{day} 10:00", "attended"]
                for n in range(rows)
            ),
        ]
    )
    return file.getvalue().encode()


def start_import(rows=FILE_ROWS):
    """As the import wizard's last button does."""
    source = Source.objects.get(name="pas")
    upload = add_upload(past_visits_file(rows), "old.csv", Profile(), source=source, by="admin")
    import_upload.start(by="admin", key=uuid.uuid4(), upload_id=str(upload.pk))


def imported():
    return Appointment.objects.filter(external_id__startswith="old-")


def assert_imported_once(rows=FILE_ROWS):
    outcomes = Outcome.objects.filter(appointment__external_id__startswith="old-")
    assert (imported().count(), outcomes.count()) == (rows, rows)
