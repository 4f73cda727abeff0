import threading
import time

import pytest
from django.db import connection
from django.utils import timezone

from interventions.calls import Call, record_call
from interventions.models import FollowUp, Tally, Team, WorkItem
from interventions.roles import ADMINISTRATOR
from interventions.setup import merging
from interventions.setup.merging import merge_clinics
from risk.models import Weather
from scheduling.ingest import appointment_rows
from scheduling.merges import CannotMerge
from scheduling.models import AppointmentRevision, AuditEntry, Clinic, Provider
from tests.admin_forms import page_of
from tests.clinic import (
    TODAY,
    appointment,
    exported,
    listed,
    night,
    past_visits,
    results,
    rules,
    send,
    staff,
    team,
    visit,
)
from tests.processes import together

pytestmark = pytest.mark.usefixtures("db", "clock")
COPY = "North (old)"


@pytest.fixture
def pair(db, clock):
    send(visit(), visit("a2", "p2", clinic=COPY, provider="Dr A", specialty="Eyes"))
    return rules(COPY, risk_threshold=0).clinic, rules(risk_threshold=0).clinic


def test_everything_of_the_duplicate_goes_to_the_survivor(pair):
    duplicate, survivor = pair
    caller, both = staff(clinics=[COPY]), staff("both", clinics=[COPY, "North"])
    send(visit("a2", "p2", clinic=COPY, duration_minutes=40))
    asked = Call("reached", {appointment("a2"): "cancel"})
    call = record_call(night(COPY).items.get(), asked, by=caller)
    duplicate.closures.create(first_day="2027-12-24", last_day="2027-12-28")
    duplicate.rules.excluded_providers.add(Provider.objects.get())
    Tally.objects.create(clinic=duplicate, month="2027-02-01")
    now = timezone.now()
    for clinic, day, rain in (
        (survivor, TODAY, 1),
        (duplicate, TODAY, 2),
        (duplicate, "2027-03-11", 3),
    ):
        Weather.objects.create(clinic=clinic, day=day, known_from=now, precipitation_mm=rain)

    merge_clinics(duplicate, survivor, by="admin")

    kept = Clinic.objects.get()
    assert (kept, kept.specialty.name, kept.closures.count()) == (survivor, "Eyes", 1)
    assert {appointment("a2").clinic, AppointmentRevision.objects.get().clinic} == {kept}
    assert {FollowUp.objects.get().clinic, call.clinics.get()} == {kept}
    assert set(kept.staff.all()) == {caller, both}
    assert kept.rules.excluded_providers.get().code == "Dr A"
    assert sorted(Weather.objects.values_list("precipitation_mm", flat=True)) == [1, 3]
    assert not Tally.objects.exists()
    entry = AuditEntry.objects.get(subject=f"scheduling.clinic:{kept.pk}")
    assert (entry.actor, entry.changes["Appointments"]) == ("admin", [f"1 at {COPY}", "North"])


def test_later_imports_under_either_code_land_in_the_survivor(pair):
    unnamed = {"patient_id": "p9", "clinic": COPY, "start": "2027-03-12 09:00", "status": "booked"}
    send(unnamed)
    before = exported()
    merge_clinics(*pair, by="admin")
    assert results(send(unnamed)) == ["unchanged"]
    after = exported()
    assert after == {
        id: row | {"clinic": "North", "specialty": "Eyes"} for id, row in before.items()
    }
    assert set(results(send(*after.values()))) == {"unchanged"}
    send(visit("a3", clinic=COPY), visit("a4"))
    assert Clinic.objects.get().appointments.count() == 5


def test_scores_are_those_of_a_clinic_that_was_always_one(clock):
    def load(name, other, source):
        history = past_visits("p1", "no_show", "attended", clinic=name)
        history += past_visits("p2", "no_show", "no_show", "attended", clinic=other)
        send(*history, visit(clinic=name), visit("a2", "p2", clinic=other), source=source)

    def scores(name):
        decided = night(name).decisions.order_by("appointment__external_id")
        return [(d.score.risk, d.score.baseline) for d in decided]

    load("Whole", "Whole", "one")
    load("North", COPY, "two")
    merge_clinics(rules(COPY).clinic, rules().clinic, by="admin")
    assert len(scores("North")) == 2
    assert scores("North") == scores("Whole")


def test_waiting_patients_join_the_survivors_list_once_and_the_empty_team_rests(pair):
    send(visit("a3", "p1", "2027-03-12 10:00", clinic=COPY))
    run, emptied = night(), night(COPY).team
    merge_clinics(*pair, by="admin")
    assert sorted(listed(run)) == ["p1", "p2"]
    assert [item.state for item in emptied.items.all()] == ["expired"]
    assert list(Team.objects.with_clinics()) == [team()]
    assert (night().scored, WorkItem.objects.unfinished().count()) == (3, 2)


def test_the_page_says_what_will_move_and_moves_it_only_when_confirmed(pair, client):
    duplicate, survivor = pair
    client.force_login(staff("admin", ADMINISTRATOR))
    send(visit("a3"))
    ticked = {"action": "merge", "_selected_action": [duplicate.pk, survivor.pk]}
    page = client.post("/admin/scheduling/clinic/", ticked, follow=True)
    assert f"Merge {COPY} into North?" in page.text
    assert dict(page.context["moving"]) == {"Appointments": 1, "Source codes": 1}
    assert Clinic.objects.count() == 2
    url = page_of(duplicate, "merge")
    assert client.post(url, {"survivor": survivor.pk}).url == page_of(survivor)
    assert client.post(url, {"survivor": survivor.pk}).status_code == 404


def test_clinics_in_different_time_zones_are_refused_with_the_reason(pair, client):
    send(visit(clinic="West"), source="us", zone="America/Denver")
    client.force_login(staff("admin", ADMINISTRATOR))
    url, keep = page_of(rules("West").clinic, "merge"), {"survivor": pair[1].pk}
    for page in (client.get(url, keep), client.post(url, keep)):
        assert "America/Denver and Europe/London" in page.text
    assert Clinic.objects.count() == 3


def test_a_clinic_is_not_merged_with_itself_or_twice(pair):
    duplicate, survivor = pair
    with pytest.raises(CannotMerge, match="two different"):
        merge_clinics(survivor, survivor, by="admin")
    merge_clinics(duplicate, survivor, by="admin")
    with pytest.raises(CannotMerge, match="just been merged"):
        merge_clinics(survivor, duplicate, by="admin")


def test_a_merge_that_fails_changes_nothing(pair, monkeypatch):
    monkeypatch.setattr(merging, "hand_over", lambda *teams: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        merge_clinics(*pair, by="admin")
    assert appointment("a2").clinic.name == COPY
    assert not AuditEntry.objects.filter(actor="admin").exists()


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer at a time")
@pytest.mark.django_db(transaction=True)
def test_a_merge_waits_for_an_import_that_has_already_found_the_duplicate(pair, monkeypatch):
    has_found, apply_rows = threading.Event(), appointment_rows.apply_rows

    def slowly(*args):
        has_found.set()
        time.sleep(0.7)
        return apply_rows(*args)

    monkeypatch.setattr(appointment_rows, "apply_rows", slowly)
    together(
        lambda: send(visit("a3", clinic=COPY)),
        lambda: has_found.wait(30) and merge_clinics(*pair, by="admin"),
    )
    assert appointment("a3").clinic == Clinic.objects.get()
