import gettext
import re
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils.translation import templatize
from icalendar import Calendar

from interventions import self_service
from interventions.calls import Call, record_unlisted_call, undo_call
from interventions.claims import CannotCall
from interventions.follow_ups import close
from interventions.models import FollowUp, Intervention, OwnAnswer, PatientLink, WebhookDelivery
from interventions.self_service import answers
from interventions.self_service.links import forget_expired_links, link_for
from interventions.worklists import entries_of
from scheduling.merges import merge_patients, undo_merge
from scheduling.models import Clinic
from tests.clinic import appointment, at, night, patient, rules, send, staff
from tests.processes import together
from tests.waiting import Phone, booking, cancel, to_do

pytestmark = pytest.mark.django_db
PAGES = ["confirm", "cancel", "move", "help", "appointment.ics"]
WHO = {"given_name": "Ada", "family_name": "Ashwick", "birth_date": "1961-04-23"}


@pytest.fixture
def phone(clock):
    send(booking(**WHO))
    rules(is_sensitive=False)
    Clinic.objects.update(phone="020 7946 0000")
    return Phone.about()


def test_a_link_is_short_new_each_time_and_not_kept(phone, settings):
    settings.PUBLIC_URL = "https://visits.example.org"
    one, other = (link_for(patient(), [appointment()]) for _ in range(2))
    assert one != other
    assert re.fullmatch(r"https://visits\.example\.org/v/[A-Za-z0-9]{16}", one)
    assert one[-16:] not in str(list(PatientLink.objects.values()))


@pytest.mark.parametrize(("country", "time"), [("GB", ">10:00<"), ("US", ">10 a.m.<")])
def test_the_time_is_written_as_in_the_clinics_messages(phone, country, time):
    Clinic.objects.update(country=country)
    assert time in phone.get(phone.home).text


def test_the_pages_show_the_least_and_opening_them_writes_nothing(phone):
    with CaptureQueriesContext(connection) as queries:
        pages = [phone.get(phone.home), *(phone.get(phone.address(page)) for page in PAGES)]
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}
    assert all(each in pages[0].text for each in ("Ada", "Monday 15 March", "10:00", "North"))
    for page in [*pages, phone.get("/v/unknown")]:
        assert not re.search("Ashwick|1961|Dr Ray|Review|<script", page.text)
        assert page["Referrer-Policy"] == "no-referrer"
        assert "no-store" in page["Cache-Control"]
        assert "noindex" in page["X-Robots-Tag"]
        assert not page.cookies


def test_a_sensitive_clinic_and_its_patient_go_unnamed(phone):
    rules(is_sensitive=True)
    shown = phone.reads() + "".join(phone.get(phone.address(page)).text for page in PAGES)
    assert "10:00" in shown
    assert not re.search("North|Ada", shown)


def test_a_link_that_has_run_out_is_mistyped_or_whose_patient_has_died_says_nothing(phone, clock):
    unknown = phone.get(phone.home[:-1])
    assert unknown.status_code == 404
    clock.move_to("2027-03-15 23:59")
    assert "has come" in phone.reads()
    assert phone.taps("cancel").status_code == 409
    clock.move_to("2027-03-16 00:01")
    assert phone.reads() == unknown.text
    clock.move_to("2027-03-11 09:00")
    send(booking(deceased=True))
    assert phone.taps("confirm").text == unknown.text
    assert not OwnAnswer.objects.exists()


def test_only_links_that_have_run_out_are_forgotten(phone, clock):
    send(booking("a2", start="2027-03-16 10:00"))
    later = Phone.about("a2")
    clock.move_to("2027-03-16 00:01")
    forget_expired_links()
    assert (PatientLink.objects.count(), later.get(later.home).status_code) == (1, 200)


def test_a_link_reaches_no_other_visit(phone):
    send(booking("a2", "p2", "2027-03-16 11:30"))
    assert phone.taps("cancel", appointment("a2")).status_code == 409
    assert "11:30" not in phone.get(phone.address("cancel", appointment("a2")), follow=True).text
    send(booking(who="p2"))
    assert phone.taps("cancel").status_code == 404
    assert to_do() == []


def test_confirming_twice_stops_calls_once_and_is_no_call(phone, partner):
    partner.endpoint(events=["appointment.confirmed"])
    run = night()
    assert entries_of(run)[0].is_waiting
    for _ in range(2):
        assert "We will expect you" in phone.taps("confirm").text
    assert not any(entry.is_waiting for entry in entries_of(run))
    assert appointment().events.filter(kind="confirmed").count() == 1
    assert WebhookDelivery.objects.count() == 1
    assert not Intervention.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_two_taps_at_once_count_once(phone):
    visit = appointment()
    taps = together(*[lambda: answers.ask_to_cancel(visit, via="link")] * 2)
    assert sorted(taps) == [False, True]
    assert FollowUp.objects.count() == 1


def test_a_cancellation_is_a_request_that_escalates_until_the_source_agrees(phone, clock):
    assert "yet to confirm" in phone.taps("cancel").text
    assert appointment().status == "booked"
    clock.advance(hours=25)
    send(booking())
    assert FollowUp.objects.open().tally() == {"all": 1, "overdue": 1}
    cancel()
    assert to_do() == []
    assert "no longer booked" in phone.reads()
    assert phone.taps("confirm").status_code == 409


def test_what_they_said_last_stands_until_staff_have_acted(phone, partner):
    partner.endpoint()
    phone.taps("confirm")
    phone.taps("cancel")
    assert "We will expect you" in phone.taps("confirm").text
    assert to_do() == []
    assert WebhookDelivery.objects.get(event__contains="cancel").state == "dropped"
    phone.taps("move")
    close(FollowUp.objects.open().get(), "done", by=staff())
    assert "already acted" in phone.taps("confirm").text


def test_a_caller_cannot_undo_over_the_patients_own_answer(phone):
    caller = staff()
    phone.taps("cancel")
    said = Call("reached", {appointment(): "confirmed"})
    call = record_unlisted_call(patient(), [], said, by=caller)
    assert "We will expect you" in phone.reads()
    phone.taps("move")
    with pytest.raises(CannotCall, match="for themselves"):
        undo_call(call, by=caller)


def test_a_link_cannot_pile_up_work(phone):
    for number in range(answers.MOST_ANSWERS):
        (answers.confirm if number % 2 else answers.ask_to_move)(appointment(), via="link")
    assert "Please ring" in phone.taps("cancel").text
    for number in range(8):
        phone.taps("help", kinds="cost", note=str(number) * 300)
    assert len(FollowUp.objects.open().get().details) < 1500


@pytest.mark.parametrize("new", [{}, {"id": "b1", "rescheduled_from": "a1"}])
def test_a_moved_visit_shows_its_new_time_and_takes_no_answer_meant_for_the_old(phone, new):
    old = appointment()
    send(booking(start="2027-03-17 14:30", **new))
    refused = phone.taps("confirm", old)
    assert refused.status_code == 409
    assert all(each in refused.text for each in ("nothing was sent", "14:30", "a new time"))
    with pytest.raises(answers.CannotAnswer):
        answers.confirm(old, via="reply")
    assert "We will expect you" in phone.taps("confirm", appointment(new.get("id", "a1"))).text


def test_a_merge_keeps_a_link_working_and_undoing_it_hides_the_others_visit(phone):
    send(booking("a2", "p2", "2027-03-15 11:30"))
    merge = merge_patients(patient("p2"), patient(), by="test")
    both = Phone.about("a1", "a2")
    assert "asked to cancel" in both.taps("cancel", appointment("a2")).text
    undo_merge(merge, by="test")
    assert "11:30" not in both.reads()


def test_wishes_and_requests_for_help_reach_staff_as_text(phone):
    assert phone.taps("help").status_code == 400
    too_long = phone.taps("move", note="x" * 301)
    assert (too_long.status_code, "x" * 301 in too_long.text) == (400, True)
    for _ in range(2):
        assert (
            "Getting there" in phone.taps("help", kinds=["transport", "ring"], note="No bus").text
        )
    phone.taps("move", note="<b>Fridays</b>")
    assert to_do() == [("move", "p1"), ("ring", "p1"), ("transport", "p1")]

    desk = Client()
    desk.force_login(staff())
    shown = desk.get("/admin/interventions/followup/").text
    assert "&lt;b&gt;Fridays" in shown
    assert (shown.count("No bus"), shown.count("The patient, by link")) == (2, 3)


def test_the_calendar_entry_replaces_itself_when_the_visit_moves(phone):
    def entry():
        return Calendar.from_ical(phone.get(phone.address("appointment.ics")).content).events[0]

    first = entry()
    assert (first.start, first.duration) == (at("2027-03-15 10:00"), timedelta(minutes=20))
    send(booking(start="2027-03-29 10:00"))
    moved = entry()
    assert (moved["uid"], moved["sequence"]) == (first["uid"], first["sequence"] + 1)
    assert moved.start.hour == 9  # In UTC, after the clocks have changed.


@pytest.mark.parametrize(
    ("language", "day"),
    [("Spanish", "Lunes 15 de marzo"), ("es-MX", "Lunes 15 de marzo"), ("Polish", "Monday 15")],
)
def test_the_page_is_in_their_language_if_it_has_been_translated(phone, language, day):
    send(booking(language=language))
    assert day in phone.reads()
    after = phone.post(phone.address("confirm") + "?lang=en-gb", follow=True)
    assert "We will expect you" in after.text


def test_each_translation_has_all_of_the_wording():
    folder = Path(self_service.__file__).parent
    sources = [templatize(each.read_text()) for each in folder.rglob("*.html")]
    sources += [each.read_text() for each in folder.glob("*.py")]
    found = re.findall(r"""(?:gettext|\b_)\(u?(?:'([^']+)'|"([^"]+)")""", "".join(sources))
    wording = {"".join(each) for each in found}
    assert len(wording) > 50
    for compiled in folder.glob("locale/*/LC_MESSAGES/django.mo"):
        with compiled.open("rb") as file:
            catalogue = gettext.GNUTranslations(file)
        assert [each for each in wording if catalogue.gettext(each) == each] == []
