import json

import pytest

from interventions.arrivals import route_arrivals
from interventions.monitoring import monitor
from scheduling import held_rows
from scheduling.models import Batch, Rejection, Source
from scheduling.undo.applying import undo_import
from tests.api_client import Partner
from tests.clinic import (
    appointment,
    at,
    command,
    decisions,
    exported,
    listed,
    night,
    past_visits,
    patient,
    send,
    visit,
)
from tests.feeds import give_meaning, run_waiting_jobs, write_csv
from tests.messages import message, resource

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
PAST = "2027-03-03 10:00"


def waiting():
    return Rejection.objects.waiting()


def unknown(source="pas"):
    found = held_rows.unknown_statuses(Source.objects.get(name=source))
    return {str(status): status.rows for status in found}


def alerts():
    return [finding.check for finding in monitor() if finding.is_fine is False]


def post(address, body, content_type):
    return Partner().post(address, body, content_type=content_type)


@pytest.mark.parametrize(
    "route",
    [
        lambda: send(visit(status="XYZ")),
        lambda: post("/api/v1/appointments/", visit(status="XYZ"), "application/json"),
        lambda: post("/fhir/Appointment", json.dumps(resource(status="XYZ")), "application/json"),
        lambda: post("/hl7/", message(SCH={25: "XYZ"}), "application/hl7-v2"),
    ],
    ids=["file", "rest", "fhir", "hl7"],
)
def test_every_route_holds_an_unknown_status_until_it_is_mapped(route):
    route()
    assert (unknown(), exported()) == ({"XYZ": 1}, {})
    give_meaning(XYZ="cancelled_by_patient")
    held = exported()["a1"]
    assert (held["status"], held["changed_by"]) == ("cancelled", "patient")
    assert (held["start"], unknown()) == ("2027-03-11T10:00:00+00:00", {})


def test_spellings_count_as_one_value_and_a_nightly_repeat_waits_once():
    for _night in range(2):
        send(visit(status="On hold"), visit("a2", status="ON_HOLD"), visit("a3", status="On hold"))
    assert unknown() == {"On hold": 3}


def test_a_row_with_another_fault_is_rejected_for_that():
    send(visit(status="XYZ", start="soon"), visit("a2", status="X" * 201))
    assert not Rejection.objects.filter(is_held=True).exists()


def test_a_replay_reads_a_row_as_its_whole_file_was_read(clock):
    row = {"patient_id": "p1", "start": "03/04/2027 00:00"}
    first = {"patient_id": "p2", "start": "25/03/2027 09:00", "status": "booked"}
    send(first, row | {"status": "booked"}, row | {"status": "XYZ"}, zone="America/New_York")
    clock.advance(days=2)
    give_meaning(XYZ="cancelled")
    twins = [each for each in exported().values() if each["patient_id"] == "p1"]
    assert [(each["start"], each["status"]) for each in twins] == [
        ("2027-04-03T00:00:00-04:00", status) for status in ("booked", "cancelled")
    ]
    assert Batch.objects.latest("pk").is_history
    assert Batch.objects.last_feed() == Batch.objects.earliest("pk")


@pytest.mark.parametrize("dating", ["updated_at", "extracted_at", "arrival", "line", "history"])
def test_a_replay_never_overwrites_newer_facts(dating, clock):
    send(visit(start=PAST))
    old, new = visit(start=PAST, status="XYZ", phone="01"), visit(start=PAST, status="attended")
    new["phone"] = "02"
    if dating == "updated_at":
        send(new | {"updated_at": "2027-03-10 08:00"})
        send(old | {"updated_at": "2027-03-10 07:00"})
    elif dating == "extracted_at":
        send(new, extracted_at=at("2027-03-10 08:00"))
        send(old, extracted_at=at("2027-03-10 07:00"))
    elif dating == "arrival":
        send(old)
        send(new)
    else:
        send(old, new, is_history=dating == "history")
    clock.advance(days=1)
    give_meaning(XYZ="no_show")
    assert (appointment().status, patient().phone) == ("attended", "02")


def test_a_later_row_that_only_restates_a_detail_still_outranks_a_held_row():
    send(visit(phone="02"))
    send(visit("a2", status="XYZ", phone="01"), visit("a3", "p3", status="XYZ", phone="03"))
    send(visit("a4", phone="02"))
    give_meaning(XYZ="booked")
    assert (patient().phone, patient("p3").phone) == ("02", "03")


def test_a_later_booked_that_changed_nothing_still_outranks_a_held_row():
    for status in ("booked", "XYZ", "booked"):
        send(visit(status=status))
    give_meaning(XYZ="cancelled")
    assert appointment().status == "booked"


def test_later_news_that_gave_no_status_does_not():
    send(visit(updated_at="2027-03-01 09:00"))
    send(visit(status="XYZ", provider="Ng", updated_at="2027-03-02 09:00"))
    send(visit(status=None, provider="Oh", updated_at="2027-03-03 09:00"))
    give_meaning(XYZ="cancelled")
    assert (appointment().status, appointment().provider.code) == ("cancelled", "Oh")


@pytest.mark.parametrize("order", [("A", "B"), ("B", "A")])
def test_the_order_of_mapping_does_not_matter(order):
    for status in ("booked", "A", "B"):
        send(visit(start=PAST, status=status))
    for value in order:
        give_meaning(**{value: {"A": "attended", "B": "no_show"}[value]})
    assert appointment().status == "no_show"


def test_a_cancellation_waits_behind_its_held_booking():
    send(visit(status="XYZ"))
    send({"appointment_id": "a1", "status": "cancelled"})
    give_meaning(XYZ="booked")
    assert appointment().status == "cancelled"


def test_a_wrong_meaning_is_taken_back_by_undoing_its_replay():
    send(visit())
    send(visit(status="XYZ"))
    give_meaning(XYZ="attended")
    undo_import(Batch.objects.latest("pk"), by="ada")
    assert (appointment().status, unknown()) == ("booked", {"XYZ": 1})
    give_meaning(XYZ="cancelled")
    assert appointment().status == "cancelled"


class TestCalling:
    @pytest.fixture(autouse=True)
    def _at_risk(self):
        send(*past_visits("p1", "no_show"), visit())

    def test_a_listed_visit_leaves_at_once_and_returns_with_a_newer_status(self):
        run = night()
        send(visit(status="XYZ"))
        assert listed(run) == []
        send(visit())
        assert listed(run) == ["p1"]

    @pytest.mark.parametrize("settle", ["map", "dismiss"])
    def test_the_night_records_why_and_the_visit_joins_once_that_is_settled(self, settle):
        send(visit(status="XYZ"))
        run = night()
        assert decisions(run) == {"a1": "status_held"}
        route_arrivals()
        if settle == "map":
            give_meaning(XYZ="booked")
        else:
            held_rows.dismiss(waiting(), by="ada")
        route_arrivals()
        assert (listed(run), decisions(run)) == (["p1"], {"a1": "at_risk"})

    def test_an_old_row_or_another_sources_casts_no_doubt(self):
        send(visit(updated_at="2027-03-09 09:00"))
        send(visit(status="XYZ", updated_at="2027-03-08 09:00"))
        send(visit(status="XYZ"), source="other")
        assert listed(night()) == ["p1"]


class TestRowsAtOdds:
    @pytest.fixture(autouse=True)
    def _returned_to_a_closed_slot(self):
        for start in ("2027-03-11 10:00", "2027-03-12 10:00", "2027-03-11 10:00"):
            send(visit(start=start))

    def test_accepting_applies_it(self):
        assert held_rows.accept(waiting(), by="ada") == 1
        run_waiting_jobs()
        assert (appointment().day.day, appointment().batch.actor) == (11, "ada")
        assert not Rejection.objects.unsettled().exists()

    def test_one_that_was_dismissed_does_not_come_back_each_night(self):
        held_rows.dismiss(waiting(), by="ada")
        send(visit())
        assert (appointment().day.day, waiting().count()) == (12, 0)

    def test_a_later_row_settles_it(self):
        send(visit(start="2027-03-12 10:00"))
        assert Rejection.objects.get().state == "superseded"


def test_an_unknown_status_can_not_be_accepted():
    send(visit(status="XYZ"))
    assert held_rows.accept(waiting(), by="ada") == 0


def test_waiting_rows_raise_an_alert_unless_they_are_test_messages(clock):
    send(visit(), source="trial")
    send(visit(status="XYZ"), source="trial")
    Source.objects.update(is_test=True)
    clock.advance(days=7)
    assert alerts() == []
    send(visit(status="XYZ"))
    assert alerts() == ["Held rows from pas"]
    give_meaning(XYZ="booked")
    assert alerts() == []


def test_queued_rows_whose_job_was_lost_are_replayed_by_the_next_night(clock, tmp_path):
    command(
        "import_appointments", write_csv(tmp_path / "a.csv", [visit(), visit("a2", status="X")])
    )
    held_rows.map_statuses(Source.objects.get(), {"X": "booked"}, by="ada")
    clock.advance(hours=1)
    assert command("nightly", "--json")["scored"] == 2
