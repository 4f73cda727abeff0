import csv
import io
import re
from datetime import timedelta

import pytest
from django.core.management.base import CommandError
from django.urls import reverse
from django.utils import timezone

from interventions.calls import Call, record_call, record_unlisted_call, undo_call
from interventions.claims import claim
from interventions.models import FreedSlot, Pilot, WorkItem
from interventions.pilots.lifecycle import move_pilots_on, stop_pilot
from interventions.pilots.results.files import as_csv, as_html
from interventions.pilots.results.report import open_report
from interventions.roles import ANALYST
from risk.features import compute_features
from risk.labels import NHS_DNA, SLOT_LOST
from risk.loading import load_everything
from scheduling.kinds import ENGAGEMENT
from scheduling.merges import merge_patients
from scheduling.models import AuditEntry, Clinic, Source
from tests.clinic import (
    TODAY,
    appointment,
    command,
    night,
    patient,
    results,
    send,
    staff,
    team,
    visit,
)
from tests.feeds import undo
from tests.piloting import book, draft, in_arm, running

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
START, AFTER = "2027-03-18 10:00", "2027-03-26 06:00"


def enrolled(count=12, **design):
    """Returns the pilot, and the patients in the call arm and among the controls."""
    book(count)
    team(outreach_capacity=count)
    pilot = running(**{"last_day": TODAY} | design)
    night()
    return pilot, in_arm(pilot, "call"), in_arm(pilot, "control")


def ended(status, *people, start=START, **more):
    send(*(visit(who.replace("p", "a"), who, start, status, **more) for who in people))


def played_out(clock, call_misses, control_misses, count=80, **design):
    pilot, called, controls = enrolled(count, **design)
    clock.move_to(AFTER)
    ended("no_show", *called[:call_misses], *controls[:control_misses])
    ended("attended", *called[call_misses:], *controls[control_misses:])
    return pilot


def report(pilot, finish=False):
    if finish:
        move_pilots_on()
    return open_report(Pilot.objects.get(pk=pilot.pk), by="test")


def text(pilot):
    return " ".join(re.sub("<[^>]+>", "", as_html(report(pilot), by="test")).split())


def by_patient(at):
    return {"changed_at": at, "changed_by": "patient"}


def events(arms):
    return arms.call.events, arms.control.events


def test_every_enrolled_visit_stays_in_the_denominator(clock):
    pilot, called, controls = enrolled(16)
    clock.move_to("2027-03-18 09:30")
    ended("cancelled", called[0], **by_patient("2027-03-11 09:00"))
    ended("cancelled", called[1], **by_patient("2027-03-18 09:00"))
    clock.move_to(AFTER)
    ended("attended", *called[2:4], *controls[1:])
    ended("entered_in_error", called[4])
    ended("no_show", controls[0])

    found = report(pilot, finish=True)
    assert not found.is_interim
    effects = found.primary
    assert (effects.missed.call.visits, effects.missed.control.visits) == (
        len(called),
        len(controls),
    )
    assert (events(effects.missed), events(effects.given_up)) == ((1, 1), (1, 0))
    assert events(effects.attended) == (2, len(controls) - 1)
    unknown = len(called) - 5
    assert (events(effects.at_best), events(effects.at_worst)) == ((1, 1), (1 + unknown, 1))
    assert effects.if_known.call.visits == 5
    total, *endings = (counts for _, counts in found.flow)
    assert [sum(column) for column in zip(*endings, strict=True)] == total


@pytest.mark.parametrize(("policy", "misses"), [(SLOT_LOST, 1), (NHS_DNA, 0)])
def test_a_miss_is_what_it_was_when_the_pilot_started(clock, policy, misses):
    pilot, called, _ = enrolled()
    Pilot.objects.update(policy=policy.key)
    clock.move_to(AFTER)
    ended("cancelled", called[0], **by_patient("2027-03-18 09:00"))
    assert report(pilot).primary.missed.call.events == misses


def test_a_moved_visit_is_followed_to_its_last_slot(clock):
    pilot, (twice, renamed, waiting, *_), _ = enrolled()
    for day in "2027-03-22", "2027-03-23":
        clock.advance(days=1)
        ended("booked", twice, start=f"{day} 10:00")
    ended("booked", waiting, start="2027-05-04 10:00")
    ended("rescheduled", renamed)
    clock.move_to(AFTER)
    ended("attended", twice, start="2027-03-23 10:00")
    send(
        visit(
            "new",
            renamed,
            "2027-03-24 10:00",
            "attended",
            rescheduled_from=renamed.replace("p", "a"),
        )
    )

    found = report(pilot)
    effects = found.primary
    assert [it.call.events for it in (effects.given_up, effects.attended, effects.eventually)] == [
        3,
        0,
        2,
    ]
    assert found.awaiting_new_slot == 1


def test_a_visit_that_is_still_to_come_is_in_no_rate_even_if_cancelled():
    pilot, called, controls = enrolled()
    ended("cancelled", called[0])
    found = report(pilot)
    assert (found.primary.missed.call.visits, found.verdict.key, found.looks) == (0, "too_few", 0)
    assert dict(found.flow)["Still to come"][:2] == [len(called), len(controls)]


def test_later_visits_count_only_in_the_secondary_analysis(clock):
    book(12)
    send(*(visit(f"b{n}", f"p{n}", "2027-03-19 10:00") for n in range(12)))
    pilot = running(last_day=TODAY)
    night()
    clock.move_to(AFTER)
    found = report(pilot)
    arms = found.primary.missed, found.secondary.missed
    assert [each.call.visits + each.control.visits for each in arms] == [12, 24]


def test_merged_records_are_one_person_in_the_arm_they_were_first_given(clock):
    pilot, called, controls = enrolled()
    pair = pilot.participants.filter(patient__external_id__in=[called[0], controls[0]])
    merge_patients(*(each.patient for each in pair.order_by("pk")), by="test")
    clock.move_to(AFTER)
    ended("no_show", called[0], controls[0])

    found, theirs = report(pilot), pair.earliest("pk").arm
    assert (len(found.firsts), found.merged, found.randomised) == (11, 1, 12)
    assert getattr(found.primary.missed, theirs).events == sum(events(found.primary.missed)) == 1
    assert getattr(found.secondary.missed, theirs).events == 2


def test_a_visit_whose_import_was_undone_has_no_known_outcome(clock):
    book(2)
    mistake = send(visit("extra", "p2", START))
    pilot = running(last_day=TODAY)
    night()
    undo(mistake)
    clock.move_to(AFTER)
    ended("attended", "p0")
    ended("entered_in_error", "p1")
    assert sorted(report(pilot).firsts["ending"]) == ["attended", "other", "unknown"]


def test_an_erased_patient_is_accounted_for():
    pilot, _, controls = enrolled()
    appointment(controls[0].replace("p", "a")).delete()
    assert (report(pilot).randomised, len(report(pilot).firsts)) == (12, 11)
    assert "0 in the call arm and 1 among the controls" in text(pilot)


def test_calls_minutes_reach_and_money(clock):
    pilot, called, controls = enrolled(80, currency="£", hourly_cost=30, miss_cost=100)
    caller, north = staff(), list(Clinic.objects.all())
    clock.move_to("2027-03-10 09:00")
    for who, result, minutes in zip(called, ["reached", "no_answer"], [5, 1], strict=False):
        item = WorkItem.objects.get(patient=patient(who))
        claim(item, by=caller)
        clock.advance(minutes=minutes)
        record_call(WorkItem.objects.get(pk=item.pk), Call(result), by=caller)
    record_unlisted_call(patient(called[2]), north, Call("reached", is_inbound=True), by=caller)
    undo_call(
        record_unlisted_call(patient(called[3]), north, Call("reached"), by=caller), by=caller
    )
    record_unlisted_call(patient(controls[0]), north, Call("no_answer"), by=caller)
    clock.move_to(AFTER)
    record_unlisted_call(patient(called[4]), north, Call("reached"), by=caller)
    ended("attended", *called, *controls[20:])
    ended("no_show", *controls[:20])

    found = report(pilot, finish=True)
    prevented = len(called) * 20 / len(controls)
    assert (events(found.contact["tried"]), events(found.contact["reached"])) == ((2, 1), (2, 0))
    assert (found.effort.made, found.effort.minutes) == (2, pytest.approx(9, abs=0.1))
    assert found.per_miss["calls"].value == pytest.approx(2 / prevented)
    assert found.net_saving.value == pytest.approx(100 * prevented - 4.5, abs=0.1)
    assert "Callers' time, at £30 an hour" in text(pilot)


def test_refills_and_discharges_are_unknown_until_something_is_heard_of_them(clock):
    pilot, called, controls = enrolled()
    ended("cancelled", *called[:2])
    clock.move_to("2027-05-10 06:00")
    ended("no_show", *controls[:4])
    ended("attended", called[2])
    assert (report(pilot).refilled, report(pilot).discharged) == (None, None)

    for who, state in zip(called, ["refilled", "unused"], strict=False):
        FreedSlot.objects.create(appointment=appointment(who.replace("p", "a")), state=state)
    send(visit("south", controls[3], clinic="South", status="attended"))
    soon = {"event": "Discharged", "occurred_at": "2027-03-20 09:00"}
    receipt = send(
        soon | {"patient_id": controls[0]},
        soon | {"patient_id": controls[1], "occurred_at": "2027-05-01 09:00"},
        soon | {"patient_id": controls[2], "occurred_at": "2027-03-12 09:00"},
        soon | {"appointment_id": "south"},
        soon | {"patient_id": called[2]},
        kind=ENGAGEMENT,
    )
    assert set(results(receipt)) == {"created"}
    assert (events(report(pilot).refilled), events(report(pilot).discharged)) == ((1, 0), (0, 1))


def test_a_discharge_changes_no_feature(clock):
    def features():
        history, last = load_everything(SLOT_LOST), TODAY + timedelta(days=30)
        due = history.awaited_between([Clinic.objects.get().pk], TODAY, last, moment)
        return compute_features(history, due)

    book(2)
    moment = timezone.now() + timedelta(hours=1)
    before = features()
    discharge = {"event": "discharged", "occurred_at": "2027-03-04 09:00"}
    send(discharge | {"patient_id": "p0"}, discharge | {"appointment_id": "a1"}, kind=ENGAGEMENT)
    assert patient("p0").events.exists()
    assert len(before) == 2
    assert features().equals(before)


@pytest.mark.parametrize(
    ("call_misses", "control_misses", "title"),
    [
        (6, 18, "Calls prevented misses"),
        (10, 14, "No clear effect on misses"),
        (0, 0, "No clear effect on misses"),
        (18, 6, "Calls led to more misses"),
    ],
)
def test_the_headline_follows_the_interval(clock, call_misses, control_misses, title):
    pilot = played_out(clock, call_misses, control_misses)
    assert report(pilot, finish=True).verdict.title == title
    assert title in text(pilot)


def test_outcomes_that_were_never_recorded_are_no_success(clock):
    pilot, called, controls = enrolled(80)
    clock.move_to(AFTER)
    ended("attended", *called[:22], *controls[12:])
    ended("no_show", *controls[:12])
    assert report(pilot, finish=True).verdict.title == "Too many outcomes are missing"


def test_an_interim_look_is_marked_counted_and_held_to_a_stricter_test(clock):
    pilot = played_out(clock, 6, 18, last_day=TODAY + timedelta(days=60), planned_patients=500)
    assert [report(pilot).looks for _ in range(2)] == [1, 1]
    clock.advance(days=1)
    assert "Results have been seen on 2 days so far" in text(pilot)
    assert (report(pilot).verdict.title, report(pilot).groupings) == ("Too early to tell", [])

    stop_pilot(pilot, "It <b>looks</b> good", at_once=True, by="amara")
    clock.advance(days=1)
    found = report(pilot)
    assert (found.is_interim, found.looks, found.verdict.key) == (False, 2, "unclear")
    assert "amara stopped this pilot early: “It &lt;b&gt;looks&lt;/b&gt; good”" in text(pilot)
    assert "smaller than planned, with 80 patients out of 500" in text(pilot)


def test_a_pilot_that_was_ended_at_once_is_interim_until_its_visits_are_over():
    pilot, _, _ = enrolled()
    stop_pilot(pilot, "No staff", at_once=True, by="amara")
    assert report(pilot).is_interim


def test_the_rule_design_adds_a_verdict_on_the_model(clock):
    pilot = played_out(clock, 6, 18, design=Pilot.Design.RULE)
    assert "The model can&#x27;t be compared with the rule" in text(pilot)


def test_the_csv_gives_the_result_again_and_nothing_that_leads_to_a_patient(clock):
    pilot = played_out(clock, 6, 18, name="=1+1")
    first, second = (as_csv(report(pilot, finish=True), by="anders") for _ in range(2))
    rows = list(csv.DictReader(io.StringIO(first)))
    assert list(rows[0]) == [
        *("pilot", "data", "results", "patient", "stratum", "arm", "is_first", "by_model"),
        *("by_rule", "risk", "outcome", "missed", "attended", "attended_eventually"),
        *("tried", "reached"),
    ]
    assert {(row["pilot"], row["data"], row["results"]) for row in rows} == {
        ("'=1+1", "real", "final")
    }
    misses = [row["arm"] for row in rows if row["missed"] == "1"]
    assert (misses.count("call"), misses.count("control")) == (6, 18)
    assert [int(row["patient"]) for row in rows] == list(range(1, 81))
    assert first != second
    entry = AuditEntry.objects.filter(action="exported").last()
    assert (entry.actor, entry.patient_count) == ("anders", 80)


def test_a_rare_risk_or_stratum_is_left_blank():
    send(
        *(
            visit(f"old{n}", "p0", f"2026-1{n % 3}-0{n + 1}", "no_show", booked_at="2026-08-01")
            for n in range(9)
        )
    )
    pilot, _, _ = enrolled(30)
    rows = list(csv.DictReader(io.StringIO(as_csv(report(pilot), by="test"))))
    assert sum(not row["risk"] for row in rows) == 1
    assert {row["missed"] for row in rows} == {""}


def test_an_analyst_reads_and_downloads_it_and_sees_no_patient(client, clock):
    pilot = played_out(clock, 6, 18)
    patient("p0").records().update(family_name="Ashwick")
    Source.objects.update(is_simulated=True)
    client.force_login(staff("anders", ANALYST))
    page, file, rows = (
        client.get(reverse(f"admin:pilot_report{kind}", args=[pilot.pk]))
        for kind in ("", "_file", "_csv")
    )
    for response in page, file, rows:
        assert "simulated" in response.text
        assert not re.search(f"Ashwick|{pilot.seed}", response.text)
    assert "-interim.html" in file["Content-Disposition"]
    assert not re.search("<script|<link|src=|href=", file.text)


def test_a_report_is_for_started_pilots_at_the_users_own_clinics(client):
    pilot, _, _ = enrolled()
    send(visit("s", "s", clinic="South"))
    client.force_login(staff("anders", ANALYST, ["South"]))
    for hidden in pilot, draft("South"):
        for kind in "", "_file", "_csv":
            assert (
                client.get(reverse(f"admin:pilot_report{kind}", args=[hidden.pk])).status_code
                == 404
            )


@pytest.mark.parametrize("design", Pilot.Design)
def test_a_pilot_that_has_enrolled_nobody_has_a_report_and_no_rows(client, design):
    book(1)
    pilot = running(design=design)
    client.force_login(staff("anders", ANALYST))
    response = client.get(reverse("admin:pilot_report_csv", args=[pilot.pk]), follow=True)
    assert "a row could be recognised" in response.text
    assert "Too few outcomes" in response.text
    stop_pilot(pilot, "No staff", at_once=True, by="amara")
    assert "No group is large enough" in text(pilot)


def test_the_command(clock, tmp_path):
    with pytest.raises(CommandError, match="No pilot has started"):
        command("pilot_report")
    pilot = played_out(clock, 6, 0)
    html, rows = tmp_path / "report.html", tmp_path / "rows.csv"
    figures = command("pilot_report", "--html", html, "--csv", rows, "--json")
    assert (figures["interim"], figures["looks"], figures["patients"]) == (True, 1, 80)
    assert figures["primary"]["missed"]["ratio"]["high"] is None
    assert "interim look" in html.read_text()
    assert len(rows.read_text().splitlines()) == 81
    assert "Interim. Looks so far: 1." in command("pilot_report", pilot.pk)
    with pytest.raises(CommandError, match=f"{pilot.pk}  Spring"):
        command("pilot_report", pilot.pk + 1)
