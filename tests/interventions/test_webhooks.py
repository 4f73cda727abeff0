import math
import threading
from datetime import timedelta

import pytest
from django.utils import timezone
from standardwebhooks import Webhook, WebhookVerificationError

from interventions import calls, chores
from interventions.arrivals import route_arrivals
from interventions.calls import Call, record_unlisted_call, undo_call
from interventions.follow_ups import close, reopen
from interventions.models import FollowUp, WebhookDelivery, WebhookEndpoint
from interventions.monitoring import monitor
from interventions.webhooks import attempts, sending
from interventions.webhooks.endpoints import rotate_secret
from interventions.webhooks.outbox import CannotSend, forget_old, resend, send_test
from risk.models import Alert
from scheduling.chores import wait_for_chores
from scheduling.merges import merge_patients
from scheduling.models import Clinic, ClinicCode, Source
from tests.clinic import (
    TODAY,
    appointment,
    command,
    night,
    patient,
    rules,
    send,
    staff,
    team,
    visit,
)
from tests.processes import together, wait_for

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
with_threads = pytest.mark.django_db(transaction=True)
MONDAY = "2027-03-15 10:00"


@pytest.fixture
def caller(clock):
    send(visit(start=MONDAY, family_name="Ashwick", phone="07700 900123"))
    return staff()


@pytest.fixture
def endpoint(partner, caller):
    return partner.endpoint()


@pytest.fixture
def later(clock):
    """Sends what is due after some time."""

    def deliver(**delta):
        clock.advance(**delta or {"minutes": 3})
        for pk in WebhookEndpoint.objects.values_list("pk", flat=True):
            sending.serve(pk, math.inf)

    return deliver


def says(caller, kind, *ids):
    answers = {appointment(id): kind for id in ids or ["a1"]}
    return record_unlisted_call(patient(), [], Call("reached", answers), by=caller)


def states():
    return list(WebhookDelivery.objects.order_by("pk").values_list("state", flat=True))


def alerts():
    monitor()
    return [a.message for a in Alert.objects.filter(cleared_at=None, check_name="Webhook: pas")]


class TestEvents:
    @pytest.mark.parametrize(
        ("kind", "event"),
        [
            ("confirmed", "confirmed"),
            ("cancel", "cancellation_requested"),
            ("move", "move_requested"),
        ],
    )
    def test_an_answer_is_signed_and_holds_only_ids(
        self, partner, endpoint, caller, later, kind, event
    ):
        says(caller, kind)
        later()
        [message] = partner.heard(endpoint)
        assert message.pop("timestamp").startswith("2027-03-10T06:0")
        assert message == {
            "type": f"appointment.{event}",
            "data": {
                "appointment_id": "a1",
                "patient_id": "p1",
                "start": "2027-03-15T10:00:00+00:00",
            },
        }

    def test_a_call_that_is_rolled_back_leaves_no_message(self, endpoint, caller, monkeypatch):
        monkeypatch.setattr(calls.audit, "record", lambda *args, **more: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            says(caller, "confirmed")
        assert states() == []

    def test_a_list_is_announced_once_and_then_its_changes(self, partner, endpoint, later):
        night(), night(), night(day=TODAY - timedelta(days=1))
        send(visit("a2", "p2"))
        route_arrivals()
        send(visit("a3", "p3", do_not_contact=True))
        route_arrivals()
        later()
        ready, changed = partner.heard(endpoint)
        assert (ready["type"], changed["type"]) == ("list.ready", "list.changed")
        assert ready["data"] == {
            **{"team_id": team().pk, "date": "2027-03-10", "list_day": "2027-03-10"},
            **{"clinics": ["North"], "scored": 1, "outreach": 1, "investigate": 0},
        }
        assert changed["data"]["outreach"] == 2

    def test_a_shadow_teams_list_is_not_announced(self, endpoint):
        team(is_shadow=True)
        night()
        assert states() == []

    def test_each_hears_only_of_its_source_clinics_and_events(
        self, partner, endpoint, caller, later
    ):
        north = Clinic.objects.get()
        ClinicCode.objects.create(source=Source.objects.create(name="lab"), code="N1", clinic=north)
        send(visit("b1", "q1", clinic="N1"), source="lab")
        send(visit("a2", "p1", clinic="South"))
        merge_patients(patient("q1"), patient(), by="test")
        rules("South", team=team())
        lab, south = partner.endpoint("lab", "lab"), partner.endpoint("south")
        south.clinics.set(Clinic.objects.filter(name="South"))
        moves = partner.endpoint("moves", events=["appointment.move_requested"])
        night()
        says(caller, "confirmed", "a1", "a2", "b1")
        send(visit("a3", "p3"))
        route_arrivals()
        later()

        def told(one):
            data = [message["data"] for message in partner.heard(one)]
            keys = ("appointment_id", "patient_id", "clinics", "scored")
            return [[each[key] for key in keys if key in each] for each in data]

        assert told(lab) == [[["N1"], 1], ["b1", "q1"]]
        assert told(south) == [[["South"], 1], ["a2", "p1"]]
        both = ["North", "South"]
        assert told(endpoint) == [[both, 2], ["a1", "p1"], ["a2", "p1"], [both, 3]]
        assert told(moves) == []


@pytest.mark.usefixtures("endpoint")
class TestSecondThoughts:
    def test_a_slip_undone_at_once_is_never_sent(self, partner, caller, later):
        call = says(caller, "cancel")
        later(seconds=30)
        undo_call(call, by=caller)
        later()
        assert (partner.received, states()) == ([], ["dropped"])

    def test_a_later_undo_withdraws_the_message(self, partner, endpoint, caller, later):
        call = says(caller, "cancel")
        later()
        undo_call(call, by=caller)
        later()
        request, withdrawal = partner.heard(endpoint)
        assert withdrawal["data"] == request["data"] | {
            "withdrawn_id": partner.received[0][1]["webhook-id"],
            "withdrawn_type": request["type"],
        }
        with pytest.raises(CannotSend):
            resend(WebhookDelivery.objects.earliest("pk"), by="test")

    def test_undoing_a_change_of_mind_brings_the_request_back(self, partner, caller, later):
        says(caller, "move")
        later()
        call = says(caller, "confirmed")
        later()
        undo_call(call, by=caller)
        later()
        assert partner.types() == [
            *("move_requested", "answer_withdrawn", "confirmed"),
            *("answer_withdrawn", "move_requested"),
        ]

    def test_dropping_a_follow_up_withdraws_it_but_doing_it_does_not(self, partner, caller, later):
        says(caller, "move")
        request = FollowUp.objects.get()
        for change in ("dropped", "dropped", None, "done", None):
            later()
            close(request, change, by=caller) if change else reopen(request, by=caller)
        later()
        assert partner.types() == ["move_requested", "answer_withdrawn", "move_requested"]

    def test_a_request_is_dropped_once_the_source_has_moved_the_visit(self, partner, caller, later):
        says(caller, "cancel")
        send(visit(start="2027-04-01 10:00"))
        later()
        assert (partner.received, states()) == ([], ["dropped"])


@pytest.mark.usefixtures("endpoint")
class TestRetries:
    @pytest.mark.parametrize("status", [307, 500])
    def test_ten_attempts_over_three_days_then_a_resend(self, partner, caller, later, status):
        partner.answers["/pas"] = status
        says(caller, "confirmed")
        delivery, began = WebhookDelivery.objects.get(), timezone.now()
        while delivery.due_at:
            later(seconds=(delivery.due_at - timezone.now()).total_seconds() + 1)
            later(seconds=1)
            delivery.refresh_from_db()
        assert (len(partner.received), states(), (timezone.now() - began).days) == (
            10,
            ["failed"],
            3,
        )
        resend(delivery, by="test")
        later()
        assert states() == ["waiting"]
        partner.answers.clear()
        later()
        assert states() == ["delivered"]
        assert len({(path, h["webhook-id"], body) for path, h, body in partner.received}) == 1

    def test_a_visits_news_keeps_its_order_and_holds_up_no_other(self, partner, caller, later):
        send(visit("a2"))
        says(caller, "confirmed"), says(caller, "cancel"), says(caller, "move", "a2")
        partner.answers["/pas"] = lambda _: 400 if len(partner.received) == 1 else 200
        later(), later()
        assert partner.types() == [
            "confirmed",
            "move_requested",
            "confirmed",
            "cancellation_requested",
        ]

    def test_a_failing_endpoint_raises_an_alert_until_it_recovers(self, partner, caller, later):
        partner.answers["/pas"] = 500
        says(caller, "confirmed")
        later()
        assert alerts() == []
        later(hours=1)
        assert "failing for 1" in alerts()[0]
        partner.answers.clear()
        later(hours=1)
        assert alerts() == []

    def test_an_outbox_that_nobody_empties_raises_an_alert(self, caller, clock):
        says(caller, "confirmed")
        clock.advance(hours=1)
        assert "overdue" in alerts()[0]

    def test_410_switches_the_endpoint_off(self, partner, caller, later):
        partner.answers["/pas"] = 410
        says(caller, "confirmed"), says(caller, "move")
        later()
        send(visit("a2"))
        says(caller, "confirmed", "a2")
        assert (len(partner.received), states()) == (1, ["failed", "waiting"])
        assert "410" in alerts()[0]

    def test_a_sender_that_dies_is_taken_over(self, partner, caller, later, monkeypatch):
        says(caller, "confirmed")
        with monkeypatch.context() as patch:
            patch.setattr(attempts, "_record", lambda *args, **more: 1 / 0)
            with pytest.raises(ZeroDivisionError):
                later()
        WebhookEndpoint.objects.update(claimed_until=timezone.now() + sending.CLAIM_LASTS)
        later(minutes=2)
        assert len(partner.received) == 1
        later(minutes=2)
        assert (partner.types(), states()) == (["confirmed"] * 2, ["delivered"])

    def test_the_log_is_kept_for_thirty_days(self, endpoint, later):
        for days in (2, 29):
            send_test(endpoint, by="test")
            later(days=days)
        forget_old()
        assert states() == ["delivered"]


def test_both_secrets_sign_until_the_overlap_ends(partner, endpoint, later):
    old = Webhook(endpoint.secret)
    assert rotate_secret(endpoint, overlap=True, by="test")
    assert not rotate_secret(endpoint, overlap=True, by="test")
    endpoint.refresh_from_db()
    send_test(endpoint, by="test")
    later(hours=23)
    _, headers, body = partner.received.pop()
    assert old.verify(body, headers) == Webhook(endpoint.secret).verify(body, headers)
    send_test(endpoint, by="test")
    later(hours=2)
    assert len(partner.heard(endpoint)) == 1
    _, headers, body = partner.received.pop()
    with pytest.raises(WebhookVerificationError):
        old.verify(body, headers)


@with_threads
class TestSenders:
    def test_several_workers_send_each_message_once_and_in_order(self, partner, endpoint):
        ids = [send_test(endpoint, by="test").message_id for _ in range(8)]
        together(*[sending.send_due] * 3)
        assert [headers["webhook-id"] for _, headers, _ in partner.received] == ids

    def test_a_slow_endpoint_holds_up_no_other_and_no_caller(
        self, partner, endpoint, caller, settings
    ):
        settings.CHORES_ARE_PROMPTED = True
        release = threading.Event()
        partner.answers["/slow"] = lambda _: release.wait(60) and 200
        slow = send_test(partner.endpoint("slow", events=[]), by="test")
        wait_for(lambda: partner.received)
        says(caller, "confirmed")
        wait_for(lambda: partner.heard(endpoint))
        assert not slow.attempts.exists()
        release.set()
        wait_for_chores()
        assert states() == ["delivered"] * 2

    def test_with_no_workers_cron_sends_the_retries(self, partner, endpoint, caller, clock):
        partner.answers["/pas"] = 503
        says(caller, "confirmed")
        assert command("catch_up", "--json")["webhooks_waiting"] == 1
        partner.answers.clear()
        clock.advance(minutes=2)
        assert command("catch_up", "--json")["webhooks_waiting"] == 0
        assert partner.types() == ["confirmed"] * 2

    def test_and_so_does_the_server_from_its_first_request(
        self, partner, endpoint, caller, clock, settings, client, monkeypatch
    ):
        partner.answers["/pas"] = lambda _: 503 if len(partner.received) == 1 else 200
        says(caller, "confirmed")
        monkeypatch.setattr(chores.webhooks, "_thread", None)
        settings.CHORES_ARE_PROMPTED, settings.TICK_SECONDS = True, 0.1
        client.get("/healthz")
        wait_for(lambda: partner.received)
        clock.advance(minutes=2)
        wait_for(lambda: states() == ["delivered"])
        settings.CHORES_ARE_PROMPTED = False
        wait_for_chores()
        assert partner.types() == ["confirmed"] * 2
