import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier, BrokenBarrierError
from uuid import uuid4

import pytest
from django.db import connection
from django.urls import reverse
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from interventions import follow_ups
from interventions.calls import Call, record_unlisted_call, undo_call
from interventions.claims import CannotCall
from interventions.models import FollowUp, Intervention, WebhookDelivery, WebhookEndpoint
from interventions.models.webhooks import Event
from interventions.new_times import slots_for
from risk.better_times import ranked
from risk.estimators import Predictor
from risk.models import Score
from risk.what_if import score_bookings
from scheduling.models import AuditEntry, OpenSlot
from tests.api_client import Partner
from tests.clinic import appointment, at, night, past_visits, patient, send, staff, visit

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
EARLY, LATE, NOON = "2027-03-12 08:00", "2027-03-15 15:00", "2027-03-12 12:00"


@pytest.fixture(autouse=True)
def diary(db, clock):
    about = {"provider": "Ames", "visit_type": "Review", "duration_minutes": 20}
    send(visit(**about), visit("a2", "p2", **about), *past_visits("p1", "no_show", "attended"))


@pytest.fixture
def mornings_are_missed(monkeypatch):
    def risk(self, features, drift=0):
        return 0.5 - features["hour"].to_numpy() / 50

    monkeypatch.setattr(Predictor, "risk", risk)


def slot(id, start, **more):
    return {"slot_id": id, "start": start, **more}


def publish(*slots, partner=None):
    body = json.dumps({"clinic": "North", "slots": slots})
    return (partner or Partner()).put("/api/v1/open-slots/", body, "application/json")


def rank(*slots, **who):
    body = {"clinic": "North", "slots": slots, **(who or {"patient_id": "p1"})}
    return Partner().send("scores/better-times", body)


def offered(id="a1"):
    return sorted(slots_for(appointment(id)).values_list("external_id", flat=True))


def ask_to_move(id, to, by):
    moving = appointment(id)
    chosen = {moving: OpenSlot.objects.get(external_id=to)}
    call = Call("reached", {moving: "move"}, new_slots=chosen)
    return record_unlisted_call(moving.patient, [moving.clinic], call, by=by)


def times_page(client, **query):
    address = reverse("admin:interventions_patientsearch_times", args=[appointment().pk])
    return client.get(address, query)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_every_time_is_kept_in_order_and_only_a_clearly_better_one_outranks_the_soonest(chances):
    slots = [{"n": n} for n in range(len(chances))]
    times = ranked(slots, chances).times
    assert [time.slot for time in times] == slots
    assert sorted(time.rank for time in times) == list(range(1, len(slots) + 1))
    for time in times:
        assert (time.rank < times[0].rank) == time.is_clearly_better
        assert not time.is_clearly_better or time.chance - chances[0] >= 0.02


def test_slots_scored_together_are_scored_as_the_night_would_score_each_move():
    moving, starts = appointment(), [NOON, EARLY]
    same = {"clinic": moving.clinic_id, "patient": moving.patient_id, "provider": "Ames"}
    same |= {"visit_type": "Review", "duration_minutes": 20}
    bookings = [{**same, "day": at(start).date(), "start": at(start)} for start in starts]
    together = score_bookings(bookings, now := timezone.now(), moving.pk)
    assert [each.features["hour"] for each in together] == [12, 8]

    changed = {"booked_at": now.isoformat(), "changed_at": now.isoformat(), "changed_by": "patient"}
    send(visit(start=EARLY, **changed))
    night()
    assert Score.objects.get(appointment=appointment()).features == pytest.approx(
        together[1].features
    )


@pytest.mark.usefixtures("mornings_are_missed")
@pytest.mark.parametrize("who", [{"patient_id": "p1"}, {"appointment_id": "a1"}])
def test_the_api_ranks_every_slot_and_lists_the_soonest_first(who):
    told = rank(slot("late", LATE), slot("early", EARLY), slot("noon", NOON), **who).json()
    assert (told["patient_is_known"], told["differences_matter"]) == (True, True)
    assert [tuple(each.values()) for each in told["slots"]] == [
        ("early", pytest.approx(0.66), 3, True, False),
        ("noon", pytest.approx(0.74), 2, False, True),
        ("late", pytest.approx(0.8), 1, False, True),
    ]
    assert AuditEntry.objects.filter(what__startswith="Better times").count() == 1


def test_with_nothing_to_choose_between_them_the_soonest_is_best():
    told = rank(slot("late", LATE), slot("day", "2027-03-12"), patient_id="new").json()
    assert (told["patient_is_known"], told["differences_matter"]) == (False, False)
    assert [(each["slot_id"], each["rank"]) for each in told["slots"]] == [("day", 1), ("late", 2)]
    assert rank().json()["slots"] == []


@pytest.mark.parametrize(
    ("slots", "field"),
    [
        ([slot("s", EARLY), slot("s", LATE)], "slots"),
        ([slot("s", EARLY), slot("t", "soon")], "slots.1.start"),
        ([slot("s", "2020-01-01 09:00")], "slots.0.start"),
        ([slot("s", EARLY, doctor="Ames")], "slots.0.doctor"),
        ([slot("s", EARLY, duration_minutes=10**6)], "slots.0.duration_minutes"),
        ([{}] * 1001, "slots"),
    ],
)
def test_bad_slots_are_refused_by_name_and_lose_nothing(slots, field):
    publish(slot("kept", NOON))
    for response in (publish(*slots), rank(*slots)):
        assert (response.status_code, response.json()["faults"][0]["field"]) == (400, field)
    assert offered() == ["kept"]


def test_a_published_slot_needs_a_time_of_day():
    assert publish(slot("s", "2027-03-12")).json()["faults"][0]["field"] == "slots.0.start"


def test_publishing_replaces_the_clinics_slots_and_keeps_the_rows_of_unchanged_ones():
    publish(slot("stays", EARLY), slot("goes", NOON), slot("moves", NOON))
    before = dict(OpenSlot.objects.values_list("external_id", "pk"))
    assert publish(slot("stays", EARLY), slot("moves", LATE)).json()["open"] == 2
    after = dict(OpenSlot.objects.values_list("external_id", "pk"))
    assert {id: pk == before[id] for id, pk in after.items()} == {"stays": True, "moves": False}


def test_only_slots_that_fit_the_visit_are_offered():
    publish(
        slot("any", EARLY),
        slot("same", EARLY, visit_type="review", duration_minutes=20, provider="Bell"),
        slot("short", EARLY, duration_minutes=10),
        slot("other", EARLY, visit_type="Surgery"),
    )
    assert offered() == ["any", "same"]


def test_booked_past_and_stale_slots_drop_out(clock):
    publish(
        slot("ames", EARLY, provider="ames"),
        slot("bell", EARLY, provider="Bell"),
        slot("anyone", EARLY),
        slot("beside", "2027-03-11 10:00"),
        slot("today", "2027-03-10 09:00"),
    )
    assert len(offered()) == 5
    send(visit("a3", "p3", EARLY, provider="Ames"))
    clock.advance(hours=4)
    assert offered() == ["bell", "beside"]
    clock.advance(hours=27)
    assert offered() == []


def test_a_chosen_slot_is_held_until_the_request_is_dropped_or_undone():
    publish(slot("s", EARLY))
    caller = staff()
    ask_to_move("a1", "s", caller)
    assert (offered("a1"), offered("a2")) == (["s"], [])
    with pytest.raises(CannotCall, match="no longer open"):
        ask_to_move("a2", "s", caller)
    assert Intervention.objects.count() == 1

    follow_ups.close(FollowUp.objects.get(), "dropped", by=caller)
    call = ask_to_move("a2", "s", caller)
    assert offered("a1") == []
    undo_call(call, by=caller)
    assert offered("a1") == ["s"]


@pytest.mark.django_db(transaction=True)
@pytest.mark.skipif(connection.vendor == "sqlite", reason="SQLite has one writer at a time")
def test_two_callers_cannot_both_take_one_slot(monkeypatch):
    publish(slot("s", EARLY))
    callers, both_have_checked = [staff("one"), staff("two")], Barrier(2)

    def wait_for_the_other(*args):
        with suppress(BrokenBarrierError):
            both_have_checked.wait(timeout=2)

    def choose(id, caller):
        with suppress(CannotCall):
            ask_to_move(id, "s", caller)
        connection.close()

    monkeypatch.setattr("interventions.answers.announce_answer", wait_for_the_other)
    with ThreadPoolExecutor() as threads:
        list(threads.map(choose, ["a1", "a2"], callers))
    assert FollowUp.objects.count() == 1


@pytest.mark.usefixtures("mornings_are_missed")
def test_the_card_shows_the_soonest_first_and_every_other_time(client):
    hours = [8, 9, 12, 13, 14, 15]
    publish(*(slot(f"s{hour}", f"2027-03-12 {hour:02}:00") for hour in hours))
    client.force_login(staff())
    page = times_page(client).text
    assert sorted(hours, key=lambda hour: page.index(f"{hour:02}:00")) == [8, 15, 14, 13, 9, 12]
    assert page.index("Soonest") < page.index("Likelier") < page.index("<details")


def test_the_card_says_when_it_makes_no_difference_and_is_blank_with_no_slots(client):
    client.force_login(staff())
    assert times_page(client).text == ""
    publish(slot("early", EARLY, provider="<b>Bell</b>"), slot("late", LATE))
    page = times_page(client).text
    assert "too small to matter" in page
    assert not any(text in page for text in ("to come", "<b>"))
    client.force_login(staff("elsewhere", clinics=()))
    assert times_page(client).status_code == 404


def save_call(client, answer, slot_pk, key=None):
    pk = appointment().pk
    form = {
        "key": key or uuid4(),
        "result": "reached",
        f"visit_{pk}": answer,
        f"time_{pk}": slot_pk,
    }
    return client.post(
        reverse("admin:interventions_patientsearch_change", args=[patient().pk]), form
    )


def test_the_chosen_time_goes_on_the_follow_up_and_its_webhook(client):
    WebhookEndpoint.objects.create(
        source=appointment().source, url="https://partner.example/", events=[Event.MOVE.value]
    )
    publish(slot("s", EARLY, provider="Bell"), slot("t", LATE))
    chosen, other = OpenSlot.objects.order_by("start").values_list("pk", flat=True)
    client.force_login(caller := staff())
    key = uuid4()
    assert [save_call(client, "move", chosen, key).status_code for _ in range(2)] == [302, 302]
    assert "saved already" in save_call(client, "move", other, key).text

    publish()
    page = client.get(reverse("admin:interventions_followup_changelist")).text
    assert "To Fri 12 Mar 2027, 08:00 · Bell" in page
    follow_ups.close(FollowUp.objects.get(), "dropped", by=caller)
    follow_ups.reopen(FollowUp.objects.get(), by=caller)
    told = [json.loads(each.body)["data"]["new_slot"] for each in WebhookDelivery.objects.all()]
    assert told == [{"slot_id": "s", "start": "2027-03-12T08:00:00+00:00", "provider": "Bell"}] * 2


def test_a_time_withdrawn_during_the_call_is_refused_and_one_left_over_is_ignored(client):
    publish(slot("s", EARLY))
    withdrawn = OpenSlot.objects.get().pk
    publish(slot("t", LATE))
    client.force_login(staff())
    assert "no longer open" in save_call(client, "move", withdrawn).text
    assert save_call(client, "cancel", withdrawn).status_code == 302
    assert FollowUp.objects.values_list("kind", "new_start").get() == ("cancel", None)
