"""Who is reminded, when, and by which channel."""

import re
from datetime import date, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from interventions.calls import Call, record_call
from interventions.claims import claim
from interventions.list_changes import remove_from_list
from interventions.messages.channels import take_up_change
from interventions.messages.planning import plan_reminders
from interventions.messages.sending import send_messages
from interventions.models import Channel, ClinicRules, Message, PatientLink, WorkItem
from interventions.self_service.links import find_link
from scheduling.contact import opt_out
from scheduling.merges import merge_patients
from scheduling.models import Clinic, EngagementEvent, Source
from tests.carriers import OUR_NUMBER, channel
from tests.clinic import appointment, at, night, past_visits, patient, rules, send, staff, team
from tests.piloting import DAILY, arms, running
from tests.reminding import ANN, BOB, book, booking, outbox, round_at

TEN = "2027-03-10 10:00"


class TestTheSchedule:
    def test_nothing_is_planned_until_a_channel_is_set_up(self, clock):
        book(booking())
        round_at(clock, TEN)
        channel(mode="off")
        round_at(clock, TEN)
        assert outbox() == []

    def test_one_reminder_goes_three_days_before_at_ten(self, twilio, clock):
        book(booking(), booking("a2", "p2", "2027-03-14 09:00"))
        round_at(clock, "2027-03-10 09:58")
        assert twilio.texts == []
        round_at(clock, TEN)
        round_at(clock, "2027-03-10 15:00")
        [text] = twilio.texts
        link, secret = re.search(r"https://showup.test/v/(\w+)", text["Body"]).group(0, 1)
        assert (text["From"], text["To"]) == (OUR_NUMBER, ANN)
        assert text["Body"] == (
            "Hello Ann, a reminder that you are booked on Sat 13 March, 10:00. "
            f"Confirm or change: {link}\nReply 1 to confirm, 2 to cancel or STOP to opt out."
        )
        assert list(find_link(secret).visits.all()) == [appointment()]
        assert Message.objects.get().text == text["Body"].replace(link, "[link]")
        assert list(EngagementEvent.objects.values_list("kind", "appointment")) == [
            ("reminder_sent", appointment().pk)
        ]

    def test_each_clinic_keeps_its_own_schedule_and_clock(self, twilio, clock):
        book(booking(), booking("a2", "p2", "2027-03-15 10:00", clinic="West"))
        Clinic.objects.filter(name="West").update(timezone="America/New_York")
        rules("West", remind_days=5, remind_at=time(9))
        rules("North", sends_reminders=False)
        round_at(clock, "2027-03-10 13:58")
        assert twilio.texts == []
        round_at(clock, "2027-03-10 14:00")
        assert twilio.numbers() == [BOB]

    def test_after_downtime_it_waits_for_quiet_hours_to_end(self, twilio, clock):
        book(booking(), booking("a2", "p2", "2027-03-12 08:30"))
        round_at(clock, "2027-03-11 23:00")
        round_at(clock, "2027-03-12 07:58")
        assert outbox() == [("waiting", "Quiet hours")] * 2
        round_at(clock, "2027-03-12 08:00")
        assert twilio.numbers() == [ANN]
        assert ("skipped", "The visit is too close") in outbox()

    @given(
        st.sampled_from(["Europe/London", "America/Santiago", "Australia/Lord_Howe"]),
        st.sampled_from(["2027-03-27", "2027-04-03", "2027-09-04", "2027-10-02", "2027-10-30"]),
        st.integers(0, 48 * 4),
        st.lists(st.integers(0, 47), min_size=2, max_size=2, unique=True),
    )
    def test_quiet_hours_end_within_a_day_even_as_the_clocks_change(
        self, zone, day, quarters, ends
    ):
        begin, end = (time(half // 2, half % 2 * 30) for half in ends)
        now = at(day, zone) + timedelta(minutes=15 * quarters)
        until = ClinicRules(quiet_from=begin, quiet_until=end).end_of_quiet(now, zone)
        local = now.astimezone(ZoneInfo(zone))
        half = local.hour * 2 + local.minute // 30
        assert bool(until) == ((half - ends[0]) % 48 < (ends[1] - ends[0]) % 48)
        assert not until or now < until <= now + timedelta(hours=25)

    def test_a_visit_with_no_time_is_reminded_only_before_its_day(self, twilio, clock):
        book(booking(start="2027-03-12"), booking("a2", "p2", "2027-03-10"))
        round_at(clock, TEN)
        assert twilio.numbers() == [ANN]
        assert "booked on Fri 12 March. " in twilio.texts[0]["Body"]


class TestOneMessageADay:
    def test_it_covers_every_clinic_and_merged_record(self, twilio, clock):
        book(
            booking(),
            booking("a2", "twin", "2027-03-13 14:30", clinic="West"),
            booking("a3", start="2027-03-12 09:00"),
        )
        merge_patients(patient("twin"), patient(), by="test")
        rules("North", is_sensitive=False)
        rules("West", is_sensitive=False, remind_days=2)
        round_at(clock, TEN)
        round_at(clock, "2027-03-11 10:00")
        friday, saturday = (text["Body"] for text in twilio.texts)
        assert "at North on Fri 12 March, 09:00." in friday
        assert "at North, West on Sat 13 March, 10:00, 14:30." in saturday

    def test_one_sensitive_clinic_makes_it_all_neutral(self, twilio, clock):
        book(booking(), booking("a2", start="2027-03-13 14:30", clinic="Sexual health"))
        rules("North", is_sensitive=False)
        round_at(clock, TEN)
        assert "booked on Sat 13 March, 10:00, 14:30." in twilio.texts[0]["Body"]

    def test_a_visit_that_arrives_while_it_waits_joins_it(self, twilio, clock):
        book(booking())
        round_at(clock, "2027-03-10 21:00")
        book(booking("a2", start="2027-03-13 14:30"))
        round_at(clock, "2027-03-11 08:00")
        [text] = twilio.texts
        assert "10:00, 14:30." in text["Body"]

    def test_a_visit_that_is_left_out_gets_its_own_when_it_can(self, twilio, clock):
        book(booking(), booking("a2", start="2027-03-13 14:30", booked_at="2027-03-09 12:00"))
        for when in TEN, "2027-03-10 10:01", "2027-03-11 09:00", "2027-03-11 12:00":
            round_at(clock, when)
        first, second = (text["Body"] for text in twilio.texts)
        assert "March, 10:00. " in first
        assert "March, 14:30. " in second

    def test_a_moved_visit_gets_a_fresh_reminder_each_time(self, twilio, reminded, clock):
        for start, when in ("12:00", "2027-03-10 11:00"), ("15:00", "2027-03-10 12:00"):
            book(booking(start=f"2027-03-13 {start}"))
            round_at(clock, when)
            assert f"March, {start}. " in twilio.texts[-1]["Body"]
        assert len(twilio.texts) == 3

    def test_a_merge_afterwards_brings_no_second_reminder(self, twilio, reminded, clock):
        book(booking("a2", "p2", "2027-04-01 10:00"))
        merge_patients(patient(), patient("p2"), by="test")
        round_at(clock, "2027-03-10 11:00")
        assert twilio.numbers() == [ANN]

    def test_a_visit_given_to_another_patient_is_theirs_to_hear_of(self, twilio, clock):
        book(booking())
        round_at(clock, "2027-03-10 21:00")
        book(booking(patient="p2"))
        round_at(clock, "2027-03-11 08:00")
        assert twilio.numbers() == [BOB]


class TestEligibility:
    @pytest.mark.parametrize(
        ("change", "reason"),
        [
            ({"status": "cancelled"}, "The visit is no longer booked"),
            ({"deceased": True}, "The patient has died"),
            ({"do_not_contact": True}, "The patient must not be contacted"),
            ({"confirmed_at": "2027-03-10 09:00"}, "The patient has confirmed"),
        ],
    )
    def test_it_is_checked_after_planning(self, twilio, clock, change, reason):
        book(booking())
        clock.move_to(TEN)
        rules()
        plan_reminders()
        book(booking(**change))
        send_messages()
        assert (twilio.texts, outbox()) == ([], [("skipped", reason)])

    def test_and_again_between_one_text_and_the_next(self, twilio, clock, monkeypatch):
        book(booking(), booking("a2", "p2"))
        bob = patient("p2")
        monkeypatch.setattr(
            "interventions.messages.channels.mark_well", lambda _: opt_out(bob, by="test")
        )
        round_at(clock, TEN)
        assert twilio.numbers() == [ANN]

    def test_an_opt_out_outlasts_a_new_number_and_binds_no_one_else(self, twilio, clock):
        book(booking(), booking("a2", "p2", phone=ANN))
        opt_out(patient(), by="test")
        book(booking(phone="07700 900333"))
        round_at(clock, TEN)
        [text] = twilio.texts
        assert (text["To"], text["Body"][:9]) == (ANN, "Hello Bob")

    def test_an_excluded_visit_type_gets_none(self, twilio, clock):
        book(booking(visit_type="Home"))
        rules().excluded_visit_types.add(appointment().visit_type)
        round_at(clock, TEN)
        assert outbox() == [("skipped", "This visit type is excluded")]

    def test_history_messages_nobody_until_a_live_feed_follows(self, twilio, clock):
        send(*past_visits("p1", "no_show", "booked", phone=ANN), booking(phone=ANN))
        send(booking("a2", "p2", phone=BOB), is_history=True)
        round_at(clock, TEN)
        assert outbox() == [("waiting", "Imported as history, with no live feed since")] * 2
        send(booking(phone=ANN), booking("a2", "p2", status="cancelled"))
        round_at(clock, "2027-03-10 11:00")
        assert twilio.numbers() == [ANN]


class TestTheExtraReminder:
    @pytest.fixture(autouse=True)
    def _ann_often_misses(self, twilio):
        send(*past_visits("p1", *["no_show"] * 6), *past_visits("p2", *["attended"] * 30))
        book(*(booking(f"a{n}", f"p{n}", "2027-03-12 10:00") for n in (1, 2)))
        rules(risk_threshold=0.2)

    def extras(self, clock):
        round_at(clock, TEN)
        round_at(clock, "2027-03-11 10:00")
        sent = Message.objects.gone().filter(kind="extra_reminder")
        return list(sent.values_list("address", flat=True))

    def test_it_goes_to_those_at_high_risk(self, twilio, clock):
        night()
        assert self.extras(clock) == [ANN]
        assert twilio.numbers() == [ANN, BOB, ANN]

    @pytest.mark.parametrize(("seed", "arm"), [("a", "call"), ("f", "control")])
    def test_both_arms_of_a_pilot_get_both_reminders(self, twilio, clock, seed, arm):
        pilot = running(seed=seed, **DAILY)
        night()
        assert arms(pilot) == {"p1": arm}
        assert self.extras(clock) == [ANN]
        assert twilio.numbers() == [ANN, BOB, ANN]

    @pytest.mark.parametrize(("seed", "arm"), [("a", "call"), ("f", "control")])
    def test_neither_arm_gets_it_before_the_window(self, clock, seed, arm):
        book(booking("a1", "p1", "2027-03-18 10:00"))
        rules(remind_days=7, extra_remind_days=5)
        team(settle_days=0)
        pilot = running(seed=seed)
        night()
        assert arms(pilot) == {"p1": arm}
        round_at(clock, "2027-03-11 10:00")
        round_at(clock, "2027-03-13 10:00")
        assert not Message.objects.filter(kind="extra_reminder").exists()

    def test_a_pilots_call_does_not_replace_the_usual_reminder(self, twilio, clock):
        running(seed="a", **DAILY)
        yes = Call("reached", {appointment(): "confirmed"})
        record_call(night().items.get(), yes, by=staff())
        assert self.extras(clock) == []
        assert twilio.numbers() == [ANN, BOB]

    def test_a_replay_sends_none(self, clock):
        clock.move_to("2027-03-11 06:00")
        book(booking("a3", start="2027-03-15 10:00"))
        clock.move_to("2027-03-13 06:00")
        assert night(day=date(2027, 3, 12)).outreach
        round_at(clock, "2027-03-14 10:00")
        assert set(Message.objects.values_list("kind", flat=True)) == {"reminder"}

    def test_nor_does_a_team_in_shadow_mode(self, twilio, clock):
        team(is_shadow=True)
        night()
        assert self.extras(clock) == []
        assert twilio.numbers() == [ANN, BOB]

    def test_nor_does_a_cancellation_that_the_source_has_yet_to_enter(self, twilio, clock):
        night()
        caller, item = staff(), WorkItem.objects.get(patient=patient())
        claim(item, by=caller)
        record_call(item, Call("reached", {appointment(): "cancel"}), by=caller)
        book(booking(start="2027-03-12 10:00"))
        assert self.extras(clock) == []
        assert twilio.numbers() == [BOB]

    def test_being_taken_off_the_call_list_keeps_back_neither(self, clock):
        night()
        remove_from_list(WorkItem.objects.get(patient=patient()), "Deaf", by=staff())
        assert self.extras(clock) == [ANN]

    def test_it_never_comes_on_the_heels_of_the_first(self, twilio, clock):
        night()
        round_at(clock, "2027-03-11 17:00")
        round_at(clock, "2027-03-11 19:00")
        assert twilio.numbers() == [ANN, BOB]


class TestChannels:
    @pytest.mark.parametrize(
        ("details", "expected"),
        [
            ({}, ANN),
            ({"preferred_channel": "E-mail"}, "ann@example.org"),
            ({"preferred_channel": "email", "email": "none given"}, ANN),
            ({"sms_consent": False}, "ann@example.org"),
            ({"phone": "020 7946 0000"}, "ann@example.org"),
            ({"phone": "020 7946 0000", "other_phone": "(07700) 900222 (work)"}, BOB),
            ({"phone": "", "carer_phone": "07700 900222 (mum)"}, BOB),
            ({"phone": "020 7946 0000", "carer_phone": BOB}, "ann@example.org"),
        ],
    )
    def test_preference_consent_and_numbers_choose_one(
        self, twilio, smtp, clock, details, expected
    ):
        book(booking(**details))
        round_at(clock, TEN)
        assert [*twilio.numbers(), *(mail["To"] for mail in smtp.mails)] == [expected]

    def test_by_default_consent_must_be_on_record(self, twilio, clock):
        Channel.objects.update(needs_consent=Channel().needs_consent)
        book(booking(), booking("a2", "p2", sms_consent="yes"))
        round_at(clock, TEN)
        round_at(clock, "2027-03-10 19:00")
        assert twilio.numbers() == [BOB]
        round_at(clock, "2027-03-14 00:00")
        assert outbox()[0] == ("skipped", "No consent to texts")

    def test_a_refusal_on_any_merged_record_wins(self, twilio, clock):
        book(booking(sms_consent=True), booking("a2", "p2", "2027-05-03 10:00", sms_consent=False))
        merge_patients(patient("p2"), patient(), by="test")
        round_at(clock, TEN)
        assert outbox() == [("waiting", "Has refused texts")]

    def test_a_local_number_is_never_given_a_guessed_country(self, twilio, clock):
        book(booking(), booking("a2", "p2", phone=BOB))
        Clinic.objects.update(country="")
        round_at(clock, TEN)
        assert twilio.numbers() == [BOB]
        assert "no country" in outbox()[0][1]

    def test_a_preview_sends_nothing_and_going_live_sends_what_is_still_due(self, twilio, clock):
        channel(mode="preview")
        book(booking(), booking("a2", "p2", "2027-03-11 10:00"))
        round_at(clock, TEN)
        assert outbox() == [("previewed", "")] * 2
        assert (twilio.texts, PatientLink.objects.count(), appointment().events.count()) == (
            [],
            0,
            0,
        )
        clock.move_to("2027-03-12 09:00")
        take_up_change(channel(mode="live"))
        send_messages()
        assert twilio.numbers() == [ANN]

    @pytest.mark.parametrize(("flag", "states"), [("is_simulated", ["previewed"]), ("is_test", [])])
    def test_made_up_patients_never_reach_a_live_channel(self, twilio, smtp, clock, flag, states):
        book(booking())
        Source.objects.update(**{flag: True})
        round_at(clock, TEN)
        take_up_change(channel())
        send_messages()
        assert (twilio.requests, smtp.mails) == (0, [])
        assert [state for state, _ in outbox()] == states


def test_planning_takes_no_more_queries_for_many_visits_than_for_one(clock):
    def queries():
        with CaptureQueriesContext(connection) as made:
            plan_reminders()
        return len(made)

    channel(mode="preview")
    book(booking())
    rules()
    clock.move_to(TEN)
    for_one = queries()
    book(*(booking(f"b{n}", f"q{n}") for n in range(40)))
    assert queries() == for_one
    assert Message.objects.count() == 41
