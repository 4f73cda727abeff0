"""What becomes of a patient's text."""

import pytest

from interventions.arrivals import route_arrivals
from interventions.models import FollowUp, Reply, Silence
from interventions.webhooks.sending import serve
from scheduling.models import EngagementEvent
from tests.clinic import appointment, listed, night, past_visits, send, staff, team
from tests.reminding import ANN, BOB, book, booking, outbox, round_at
from tests.waiting import to_do

TEN = "2027-03-10 10:00"


def confirmed():
    events = EngagementEvent.objects.filter(kind="confirmed")
    return sorted(events.values_list("appointment__external_id", flat=True))


def results():
    return list(Reply.objects.values_list("result", flat=True))


@pytest.mark.usefixtures("reminded")
class TestAfterOneReminder:
    @pytest.mark.parametrize("text", ["1", " 1.\n", "\N{ARABIC-INDIC DIGIT ONE}"])
    def test_1_confirms(self, twilio, text):
        answer = twilio.reply(ANN, text)
        assert (answer.status_code, answer["Content-Type"]) == (200, "text/xml")
        assert (confirmed(), to_do()) == (["a1"], [])

    def test_2_is_a_request_which_the_source_hears_of(self, twilio, partner, clock):
        endpoint = partner.endpoint()
        twilio.reply(ANN, "2")
        clock.advance(minutes=3)
        serve(endpoint.pk, float("inf"))
        assert (appointment().status, to_do()) == ("booked", [("cancel", "p1")])
        assert partner.types() == ["cancellation_requested"]

    def test_a_repeat_of_an_earlier_reply_does_not_undo_a_later_one(self, twilio):
        for sid, text in ("SM1", "1"), ("SM2", "2"), ("SM1", "1"):
            twilio.reply(ANN, text, MessageSid=sid)
        assert (results(), to_do()) == (["confirmed", "cancel"], [("cancel", "p1")])

    @pytest.mark.parametrize("text", ["YES", "1?", "12", "2 pm instead?", "", "stop by later\0"])
    def test_anything_else_goes_to_staff(self, twilio, text):
        twilio.reply(ANN, text)
        assert (confirmed(), to_do(), Silence.objects.count()) == ([], [("reply", "p1")], 0)

    def test_a_bare_cancel_stops_texts_and_goes_to_staff(self, twilio):
        twilio.reply(ANN, "Cancel", OptOutType="STOP")
        assert (to_do(), Silence.objects.get().address) == ([("reply", "p1")], ANN)
        assert "may mean to cancel" in FollowUp.objects.get().details

    def test_a_messaging_services_own_word_for_stop_is_honoured(self, twilio):
        twilio.reply(ANN, "BAJA", OptOutType="STOP")
        assert (to_do(), Silence.objects.get().address) == ([], ANN)

    @pytest.mark.parametrize(
        "change", [{"start": "2027-03-20 10:00"}, {"phone": "07700 900333"}, {"patient": "p2"}]
    )
    def test_an_answer_that_a_change_has_overtaken_goes_to_staff(self, twilio, change):
        book(booking(**change))
        twilio.reply(ANN, "2")
        assert (results(), to_do()) == (["too_late"], [("reply", "p1")])

    def test_after_a_move_it_answers_the_fresh_reminder(self, twilio, clock):
        book(booking(start="2027-03-12 15:00"))
        round_at(clock, "2027-03-10 11:00")
        twilio.reply(ANN, "1")
        assert appointment().events.filter(kind="confirmed").exists()

    def test_with_two_days_unanswered_it_could_mean_either(self, twilio, clock):
        book(booking("a2", start="2027-03-14 10:00"))
        round_at(clock, "2027-03-11 10:00")
        twilio.reply(ANN, "2")
        assert (results(), to_do()) == (["unclear"], [("reply", "p1")])

    def test_but_not_once_the_first_is_answered(self, twilio, clock):
        twilio.reply(ANN, "1")
        book(booking("a2", start="2027-03-14 10:00"))
        round_at(clock, "2027-03-11 10:00")
        twilio.reply(ANN, "1")
        assert confirmed() == ["a1", "a2"]

    def test_a_stranger_is_kept_for_an_administrator(self, twilio):
        twilio.reply(BOB, "1")
        twilio.reply(BOB, "STOP")
        assert (Reply.objects.unread().get().text, to_do()) == ("1", [])
        assert not Reply.objects.visible_to(staff()).exists()


def test_1_confirms_all_of_a_days_visits_but_2_does_not_say_which(twilio, clock):
    book(booking(), booking("a2", start="2027-03-13 15:00"))
    round_at(clock, TEN)
    twilio.reply(ANN, "1")
    twilio.reply(ANN, "2")
    assert (confirmed(), to_do()) == (["a1", "a2"], [("reply", "p1")])


class TestASharedPhone:
    @pytest.fixture(autouse=True)
    def _both_are_reminded(self, twilio, clock):
        book(booking(), booking("a2", "p2", phone="+44 7700 900111", clinic="West"))
        round_at(clock, TEN)

    def test_an_answer_goes_to_each_clinic_under_its_own_patient(self, twilio, client):
        twilio.reply(ANN, "2")
        assert to_do() == [("reply", "p1"), ("reply", "p2")]
        client.force_login(staff())
        page = client.get("/admin/interventions/followup/").text
        assert "another patient on this number" in page
        assert ("Ann" in page, "Bob" in page, "West" in page) == (True, False, False)

    @pytest.mark.parametrize("change", [{"start": "2027-03-20 10:00"}, {"status": "cancelled"}])
    def test_one_whose_visit_has_changed_cannot_cancel_the_others(self, twilio, change):
        book(booking(**change))
        twilio.reply(ANN, "2")
        assert to_do() == [("reply", "p1"), ("reply", "p2")]

    def test_stop_silences_it_for_both_until_start(self, twilio, clock):
        twilio.reply(ANN, "stop")
        book(*(booking(f"b{n}", f"p{n}", "2027-03-14 10:00", phone=ANN) for n in (1, 2)))
        round_at(clock, "2027-03-11 10:00")
        twilio.reply(ANN, "yes")
        round_at(clock, "2027-03-11 11:00")
        assert outbox()[2:] == [("waiting", "The number has replied STOP")] * 2
        twilio.reply(ANN, "START")
        round_at(clock, "2027-03-11 12:00")
        assert len(twilio.texts) == 4


def test_a_confirmed_patient_frees_their_place_on_the_call_list(twilio, clock):
    send(*past_visits("p1", *["no_show"] * 4), *past_visits("p2", "no_show", "attended"))
    book(*(booking(f"a{n}", f"p{n}", "2027-03-12 10:00") for n in (1, 2)))
    team(outreach_capacity=1)
    run = night()
    route_arrivals()
    round_at(clock, TEN)
    assert listed(run) == ["p1"]
    twilio.reply(ANN, "1")
    route_arrivals()
    assert listed(run) == ["p2"]
