"""Whatever goes wrong, nothing is sent twice and no record is lost."""

import sys
import threading
from itertools import permutations

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from interventions.messages import sending
from interventions.messages.health import check_messages
from interventions.messages.outbox import queue_message
from interventions.messages.reminders import Reminder
from interventions.messages.sending import send_messages
from interventions.models import Channel, Message, Silence
from interventions.tasks import tick
from scheduling.models import EngagementEvent
from tests.carriers import TOKEN
from tests.clinic import ROOT, appointment, command, patient, rolled_back, rules
from tests.processes import free_port, running, together
from tests.reminding import ANN, BOB, book, booking, outbox, round_at

TEN = "2027-03-10 10:00"
really_commits = pytest.mark.django_db(transaction=True)


def events():
    return sorted(EngagementEvent.objects.values_list("kind", flat=True))


def alerts():
    return [finding.message for finding in check_messages() if not finding.is_fine]


@pytest.fixture
def two_due(clock):
    book(booking(), booking("a2", "p2"))
    clock.move_to(TEN)


@pytest.mark.usefixtures("two_due")
class TestTroubleAtTwilio:
    def test_429_backs_off_for_longer_each_time(self, twilio, clock):
        twilio.refusals = [(429, 20429)] * 2
        tried = []
        for seconds in 0, 10, 25, 45, 50, 600:
            clock.advance(seconds=seconds)
            send_messages()
            tried.append(twilio.requests)
        assert tried == [1, 1, 2, 2, 4, 4]
        assert sorted(twilio.numbers()) == [ANN, BOB]
        assert Channel.objects.get().failing_since is None

    def test_a_time_out_is_unknown_and_a_callback_can_settle_it(self, twilio, clock, settings):
        settings.TWILIO_TIMEOUT, released = 0.3, threading.Event()
        twilio.before_answering = lambda text: released.wait(30)
        send_messages()
        released.set()
        assert [state for state, _ in outbox()] == ["unknown", "waiting"]
        settings.TWILIO_TIMEOUT = 20
        round_at(clock, "2027-03-10 12:00")
        assert twilio.numbers() == [ANN, BOB]
        twilio.report(twilio.texts[0], "delivered")
        assert outbox() == [("delivered", ""), ("sent", "")]
        assert events() == ["reminder_sent"] * 2

    def test_a_server_error_may_have_sent_it(self, twilio, clock):
        twilio.refusals = [(500, 20500)]
        send_messages()
        round_at(clock, "2027-03-10 12:00")
        assert outbox() == [("unknown", "Twilio error 20500"), ("sent", "")]

    @pytest.mark.parametrize("broken", ["TWILIO_URL", "TWILIO_AUTH_TOKEN"])
    def test_what_certainly_did_not_go_raises_an_alert_and_goes_later(
        self, twilio, clock, settings, broken
    ):
        setattr(settings, broken, f"http://127.0.0.1:{free_port()}")
        send_messages()
        round_at(clock, "2027-03-10 10:40")
        assert alerts()[0].startswith("It has been failing for")
        settings.TWILIO_URL, settings.TWILIO_AUTH_TOKEN = twilio.url, TOKEN
        round_at(clock, "2027-03-10 11:00")
        assert (sorted(twilio.numbers()), alerts()) == ([ANN, BOB], [])

    @pytest.mark.parametrize(
        ("code", "bounces", "silences"), [(21211, 1, 0), (21610, 0, 1), (99999, 0, 0)]
    )
    def test_a_refusal_is_final_and_holds_up_no_other(self, twilio, clock, code, bounces, silences):
        twilio.refusals = [(400, code)]
        send_messages()
        round_at(clock, "2027-03-10 12:00")
        assert outbox() == [("failed", f"Twilio error {code}"), ("sent", "")]
        assert (patient().events.count(), Silence.objects.count()) == (bounces, silences)

    def test_a_fault_in_one_message_holds_up_no_other(self, twilio, monkeypatch):
        links = {patient("p2"): "https://showup.test/"}
        monkeypatch.setattr(Reminder, "link", lambda kind, message, visits: links[message.patient])
        send_messages()
        assert [state for state, _ in outbox()] == ["waiting", "sent"]


class TestCallbacks:
    @pytest.mark.parametrize(
        ("last", "more", "state", "noted"),
        [
            ("delivered", {}, "delivered", ["reminder_sent"]),
            ("undelivered", {"ErrorCode": "30003"}, "failed", ["bounced", "reminder_sent"]),
            ("undelivered", {"ErrorCode": "30007"}, "failed", ["reminder_sent"]),
        ],
    )
    def test_any_order_and_any_repeats_end_the_same(
        self, twilio, reminded, last, more, state, noted
    ):
        for order in permutations(["sending", "sent", last]):
            with rolled_back():
                for status in [*order, *order, "something new"]:
                    told = more if status == last else {}
                    assert twilio.report(reminded, status, **told).status_code == 204
                assert (Message.objects.get().state, events()) == (state, noted)

    def test_one_can_beat_the_answer(self, twilio, two_due, monkeypatch):
        def send_text(*args, real=sending.send_text):
            result = real(*args)
            twilio.report(twilio.texts[-1], "delivered")
            return result

        monkeypatch.setattr(sending, "send_text", send_text)
        send_messages()
        assert outbox() == [("delivered", "")] * 2
        assert events() == ["reminder_sent"] * 2

    def test_after_a_dead_number_the_next_message_goes_another_way(
        self, twilio, reminded, smtp, clock
    ):
        twilio.report(reminded, "undelivered", ErrorCode="30005")
        book(booking("a2", start="2027-03-14 10:00"))
        round_at(clock, "2027-03-11 10:00")
        assert (len(twilio.texts), len(smtp.mails)) == (1, 1)

    def test_only_twilios_signature_over_the_public_address_counts(
        self, twilio, reminded, settings
    ):
        url, form = reminded["StatusCallback"], {"MessageSid": "SM1", "MessageStatus": "failed"}
        path = url.removeprefix("https://showup.test")
        answers = [twilio.call(url, form, token="another"), Client().post(path, form)]
        settings.PUBLIC_URL = "https://elsewhere.test"
        answers.append(twilio.call(url, form))
        settings.PUBLIC_URL, settings.TWILIO_AUTH_TOKEN = "https://showup.test", ""
        answers.append(twilio.call(url, form, token=""))
        answers.append(twilio.reply(ANN, "STOP"))
        assert [answer.status_code for answer in answers] == [403] * 5
        assert (outbox(), Silence.objects.count()) == ([("sent", "")], 0)


@pytest.mark.usefixtures("two_due")
class TestEmail:
    def test_it_is_plain_text_with_a_way_to_stop_it(self, smtp, clock):
        send_messages()
        mail, browser = smtp.mails[0], Client(enforce_csrf_checks=True)
        url = mail["List-Unsubscribe"].strip().strip("<>")
        assert (mail["Subject"], mail["To"]) == (
            "Your appointment on Sat 13 March",
            "ann@example.org",
        )
        assert mail.get_content().strip().endswith(f"To stop these e-mails: {url}")
        assert "Reply 1" not in mail.get_content()

        assert "Stop the e-mails" in browser.get(url).text
        assert not Silence.objects.exists()
        assert "have stopped" in browser.post(url, {"List-Unsubscribe": "One-Click"}).text
        book(booking("a3", start="2027-03-12 10:00", email="Ann@Example.org"))
        send_messages()
        assert outbox()[-1] == ("waiting", "The address has unsubscribed")
        browser.post(url, {"again": ""})
        round_at(clock, "2027-03-10 11:00")
        assert outbox()[-1] == ("sent", "")

    @pytest.mark.parametrize(
        ("answer", "state", "noted"),
        [
            ("550 5.1.1 No such user", "failed", "bounced"),
            ("451 4.7.1 Try later", "sent", "reminder_sent"),
            ("554 5.7.1 Relaying denied", "sent", "reminder_sent"),
        ],
    )
    def test_only_a_bad_address_is_a_bounce(self, smtp, clock, answer, state, noted):
        smtp.refusals = [answer]
        send_messages()
        round_at(clock, "2027-03-10 11:00")
        assert [each for each, _ in outbox()] == [state, "sent"]
        assert patient().events.get().kind == noted

    def test_a_server_that_hangs_up_may_have_sent_it(self, smtp, clock):
        smtp.hangs_up = True
        send_messages()
        smtp.hangs_up = False
        round_at(clock, "2027-03-10 11:00")
        assert [state for state, _ in outbox()] == ["unknown", "sent"]
        assert len(smtp.mails) == 2

    def test_a_server_that_is_down_loses_nothing(self, smtp, clock, settings):
        port, settings.EMAIL_PORT = settings.EMAIL_PORT, free_port()
        send_messages()
        settings.EMAIL_PORT = port
        round_at(clock, "2027-03-10 11:00")
        assert outbox() == [("sent", "")] * 2


@really_commits
@pytest.mark.usefixtures("two_due")
class TestWorkers:
    def test_one_killed_mid_send_leaves_one_in_doubt_and_repeats_none(self, twilio, clock):
        heard, killed = threading.Event(), threading.Event()
        twilio.before_answering = lambda text: heard.set() or killed.wait(120)
        told = [connection.settings_dict["NAME"], twilio.url, TOKEN, timezone.now().isoformat()]
        with running([sys.executable, "-m", f"{__package__}.sender", *told], cwd=ROOT) as sender:
            assert heard.wait(120)
        killed.set()
        assert sender.returncode == -9
        assert [state for state, _ in outbox()] == ["sending", "waiting"]
        round_at(clock, "2027-03-10 10:10")
        assert [state for state, _ in outbox()] == ["unknown", "sent"]
        assert twilio.numbers() == [ANN, BOB]

    def test_several_at_once_send_each_message_once(self, twilio, monkeypatch):
        rules()
        both_have_drafted, real = threading.Barrier(2), sending._send
        waited = threading.local()

        def send_together(draft):
            if not vars(waited):
                waited.once = both_have_drafted.wait(30)
            real(draft)

        monkeypatch.setattr(sending, "_send", send_together)
        together(send_messages, send_messages)
        assert sorted(twilio.numbers()) == [ANN, BOB]

    def test_the_same_callbacks_at_once_count_once(self, twilio):
        send_messages()
        text = twilio.texts[0]
        together(*[lambda: twilio.report(text, "undelivered", ErrorCode="30003")] * 2)
        together(*[lambda: twilio.reply(BOB, "Running late", MessageSid="SM1")] * 2)
        assert events() == ["bounced", "reminder_sent", "reminder_sent"]
        assert patient("p2").follow_ups.count() == 1

    @pytest.mark.parametrize("prompt", [tick, lambda: command("catch_up")], ids=["beat", "cron"])
    def test_beat_and_cron_both_send(self, twilio, prompt):
        prompt()
        assert twilio.numbers() == [ANN, BOB]


def test_a_key_queues_one_message_which_is_kept_for_ninety_days(twilio, clock):
    book(booking(start="2027-07-01 10:00"))
    about = {"key": "k", "clinic": appointment().clinic, "expires_at": timezone.now()}
    assert queue_message("reminder", patient(), **about) == queue_message(
        "reminder", patient(), **about
    )
    clock.advance(days=89)
    assert alerts() == ["Messages are overdue. Check the workers, or that cron runs `catch_up`."]
    send_messages()
    assert outbox() == [("skipped", "It was too late to send")]
    clock.advance(days=2)
    send_messages()
    assert outbox() == []


def test_a_429_written_as_a_problem_is_tried_again_too(twilio, clock):
    book(booking())
    twilio.refusals.append((429, 20429, True))
    round_at(clock, "2027-03-10 10:00")
    round_at(clock, "2027-03-10 10:05")
    assert (twilio.requests, outbox()) == (2, [("sent", "")])
