"""One history gives one diary, however it is sent, however often, and in whatever order."""

import csv
import json
from dataclasses import dataclass
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scheduling.models import Appointment
from tests.api_client import Partner
from tests.clinic import ZONE, at, command, rolled_back
from tests.messages import hl7_time, message, resource

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
FHIR = {"attended": "fulfilled", "no_show": "noshow", "entered_in_error": "entered-in-error"}
HL7 = {"cancelled": "S15", "no_show": "S26", "entered_in_error": "S17", "attended": "S14"}


@dataclass(frozen=True)
class Update:
    id: str
    start: str
    status: str
    at: str
    is_first: bool

    @property
    def row(self):
        given = {"appointment_id": self.id, "patient_id": f"p{self.id}", "clinic": "North"}
        return given | {"start": self.start, "status": self.status, "updated_at": self.at}


@st.composite
def histories(draw):
    updates = []
    for id in "ab":
        written, start = at("2027-02-01 09:00"), at("2027-02-20 10:00")
        updates.append(Update(id, start.isoformat(), "booked", written.isoformat(), True))
        for step in draw(st.lists(st.sampled_from(["move", "cancelled", "booked"]), max_size=3)):
            written += timedelta(days=1)
            start += timedelta(days=draw(st.sampled_from([-1, 1, 2]))) * (step == "move")
            status = step.replace("move", "booked")
            updates.append(Update(id, start.isoformat(), status, written.isoformat(), False))
        for n, status in enumerate(draw(st.lists(st.sampled_from(list(HL7)), max_size=2))):
            written = start + timedelta(hours=2 + n)
            updates.append(Update(id, start.isoformat(), status, written.isoformat(), False))
    return updates


def by_file(updates, client, folder):
    with (path := folder / "feed.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, updates[0].row)
        writer.writeheader()
        writer.writerows(update.row for update in updates)
    command("import_appointments", path, "--source", "by_file", "--timezone", ZONE)


def by_rest(updates, client, folder):
    client.post("/api/v1/appointments/", [update.row for update in updates], "application/json")


def by_fhir(updates, client, folder):
    resources = (
        resource(
            u.id,
            FHIR.get(u.status, u.status),
            f"Patient/p{u.id}",
            u.at,
            start=u.start,
            end=None,
            created=None,
        )
        for u in updates
    )
    client.post("/fhir/", "\n".join(map(json.dumps, resources)), "application/fhir+ndjson")


def by_hl7(updates, client, folder):
    messages = (
        message(
            "SIU^" + HL7.get(u.status, "S12" if u.is_first else "S13"),
            hl7_time(u.at),
            SCH={2: u.id, 11: f"^^^{hl7_time(u.start)}", 25: "Complete" * (u.status == "attended")},
            PID={3: f"p{u.id}"},
        )
        for u in updates
    )
    client.post("/hl7/", "".join(messages), "application/hl7-v2")


@pytest.mark.slow
@settings(max_examples=10)
@given(histories(), st.randoms(use_true_random=False))
def test_every_route_ends_in_the_same_diary(tmp_path, history, chance):
    last = {update.id: update for update in history}
    expected = {(u.id, f"p{u.id}", "North", u.start, u.status) for u in last.values()}
    for route in (by_file, by_rest, by_fhir, by_hl7):
        with rolled_back():
            client = Partner(route.__name__)
            updates = [*history, *chance.sample(history, len(history) // 2)]
            chance.shuffle(updates)
            while updates:
                count = chance.randint(1, 5)
                route(updates[:count], client, tmp_path)
                del updates[:count]
            diary = {
                (v.external_id, v.patient.external_id, v.clinic.name, v.start.isoformat(), v.status)
                for v in Appointment.objects.filter(is_current=True)
            }
            assert diary == expected, route.__name__
