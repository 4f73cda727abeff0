"""A partner that follows `updated_since` ends with what we hold."""

import threading
from datetime import timedelta

import pytest
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from interventions.setup.merging import merge_clinics
from scheduling.merges import merge_patients
from scheduling.models import Clinic
from tests.api_client import Partner
from tests.clinic import at, night, patient, rolled_back, send, visit
from tests.feeds import undo
from tests.processes import together

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
CHANGES = [
    {"status": "cancelled"},
    {"status": "booked"},
    {"start": "2027-03-15 11:00"},
    {"confirmed_at": "2027-03-09 11:00"},
    {"provider": "Dr Oak"},
    {"phone": "0161 496 0000"},
]
IDS = {"appointments": "appointment_id", "patients": "patient_id"}


class Mirror:
    """Copies one list, and can stop between two pages."""

    def __init__(self, partner, resource):
        self.partner, self.id, self.rows = partner, IDS[resource], {}
        self.start = self.next = f"/api/v1/{resource}/?page_size=1"

    def step(self):
        page = self.partner.get(self.next).json()
        self.rows |= {row[self.id]: row for row in page["results"]}
        self.next = page["next"] or f"{self.start}&updated_since={page['next_updated_since']}"
        return page["next"]

    def catch_up(self):
        while self.step():
            pass


@settings(max_examples=3)
@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(CHANGES)), min_size=2, max_size=5)
)
def test_changes_between_any_two_pages_are_not_missed(clock, changes):
    with rolled_back():
        send(*(visit(id, id) for id in "abc"))
        partner = Partner()
        mirrors = {resource: Mirror(partner, resource) for resource in IDS}
        for minute, (id, change) in enumerate(changes):
            clock.advance(minutes=1)
            for mirror in mirrors.values():
                mirror.step()
            send({"appointment_id": id, "updated_at": f"2027-03-11 05:0{minute}", **change})
        for resource, mirror in mirrors.items():
            mirror.catch_up()
            mirror.catch_up()
            held = partner.read(resource)["results"]
            assert mirror.rows == {row[IDS[resource]]: row for row in held}


def changed_by(change, partner, clock, resource, field="appointment_id"):
    clock.advance(minutes=1)
    partner.listed(resource, field)
    change()
    return partner.listed(resource, field, updated_since=partner.since)


def test_only_what_changed_is_listed_again(clock):
    diary = [visit(), visit("a2", "p2", status="cancelled"), visit("a3", "p3", clinic="South")]
    send(*diary)
    partner = Partner()

    def same_file():
        send(*diary, extracted_at=at("2027-03-10 06:01"))

    def booked_again():
        send(visit("a2", "p2", updated_at="2027-03-10 06:02"))

    def merged():
        merge_patients(patient("p2"), patient("p1"), by="test")

    assert changed_by(same_file, partner, clock, "appointments") == []
    assert changed_by(booked_again, partner, clock, "outcomes", "status") == ["booked"]
    assert changed_by(merged, partner, clock, "patients", "patient_id") == ["p2"]
    assert changed_by(lambda: night("South"), partner, clock, "scores") == ["a3"]


def test_after_an_undo_only_that_sources_partners_are_told_to_start_again(clock):
    wrong, others = send(visit()), send(visit(), source="other")
    mirror = Mirror(Partner(), "appointments")

    def is_told():
        clock.advance(minutes=1)
        told = mirror.partner.get(mirror.next).json()["start_again"]
        mirror.catch_up()
        return told

    assert not is_told()
    undo(others)
    assert not is_told()
    undo(wrong)
    assert [is_told(), is_told()] == [True, False]


def test_what_comes_within_a_keys_clinics_counts_as_changed(clock):
    send(visit(), visit("a2", "p2", clinic="South"), visit("a3", "p3", clinic="South"))
    partner = Partner(clinics=["North"])
    south, north = (Clinic.objects.get(name=name) for name in ("South", "North"))
    booked = changed_by(lambda: send(visit("a4", "p2")), partner, clock, "patients", "patient_id")
    assert booked == ["p2"]
    joined = changed_by(lambda: merge_clinics(south, north, by="t"), partner, clock, "appointments")
    assert joined == ["a2", "a3"]


@pytest.mark.django_db(transaction=True)
def test_a_row_that_commits_long_after_it_was_written_is_not_missed(clock, monkeypatch):
    monkeypatch.setattr("scheduling.api.paging.MARGIN", timedelta(0))
    send(visit())
    partner, written, listed = Partner(), threading.Event(), threading.Event()

    def write_slowly():
        with transaction.atomic():
            send(visit("slow"))
            written.set()
            # On SQLite the listing waits for this transaction instead.
            listed.wait(0.5)

    def list_meanwhile():
        written.wait()
        seen = partner.listed("appointments")
        listed.set()
        return seen

    seen = together(write_slowly, list_meanwhile)[1]
    assert "slow" in seen + partner.listed("appointments", updated_since=partner.since)
