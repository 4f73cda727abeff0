import pytest
from django.test import Client
from django.urls import reverse

from interventions.arrivals import route_arrivals
from interventions.monitoring import monitor
from interventions.roles import SUPERVISOR
from scheduling.imports.profiles import parse_profile
from scheduling.ingest import Refused
from scheduling.models import Disappearance
from tests.clinic import appointment, at, decisions, listed, night, past_visits, send, staff, visit
from tests.feeds import batch_of, undo

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
OTHER = visit("other", "p0", "2027-03-16 10:00")


def complete(*rows, **options):
    return send(OTHER, *rows, reading={"complete_days": (0, 7)}, **options)


def vanished():
    return sorted(Disappearance.objects.open().values_list("appointment__external_id", flat=True))


def test_a_vanished_booking_is_held_off_the_list_and_returns_with_a_later_file():
    send(*past_visits("p1", "no_show"), visit())
    complete()
    run = night()
    assert (decisions(run), appointment().status) == ({"a1": "vanished"}, "booked")
    assert batch_of(complete()).vanished == 0
    complete(visit())
    route_arrivals()
    assert (listed(run), vanished()) == (["p1"], [])


def test_only_the_windows_bookings_from_before_the_file_can_vanish():
    send(
        visit("edge", start="2027-03-17 23:30"),
        visit("beyond", start="2027-03-18 00:30"),
        visit("past", start="2027-03-09 10:00"),
        visit("cancelled", status="cancelled"),
        visit("unreadable"),
        visit("just booked", booked_at="2027-03-10 05:30"),
    )
    send(visit("just heard of"), channel="api")
    send(visit("another source's"), source="other")
    complete(visit("unreadable", start="soon"), extracted_at=at("2027-03-10 05:00"))
    assert vanished() == ["edge"]


def test_an_older_file_brings_nothing_back():
    send(visit())
    complete(extracted_at=at("2027-03-10 05:00"))
    complete(visit(), extracted_at=at("2027-03-09 05:00"))
    assert vanished() == ["a1"]


def test_a_booking_with_no_id_that_moves_leaves_its_old_slot_uncalled():
    send(visit(None))
    complete(visit(None, start="2027-03-12 10:00"))
    assert Disappearance.objects.open().get().appointment.day.day == 11


@pytest.mark.parametrize(
    ("north", "south", "gone", "held"),
    [(20, 0, 4, 4), (20, 0, 5, 0), (10, 90, 9, 9), (10, 90, 10, 0)],
)
def test_a_mass_disappearance_raises_an_alert_instead(north, south, gone, held):
    clinics = ["North"] * north + ["South"] * south
    rows = [visit(f"a{n}", f"p{n}", clinic=clinic) for n, clinic in enumerate(clinics)]
    send(*rows)
    complete(*rows[gone:])
    alerts = [finding.check for finding in monitor() if finding.is_fine is False]
    assert (len(vanished()), alerts) == (held, ["Vanished bookings from pas"] * (not held))
    complete(*rows)
    assert all(finding.is_fine is not False for finding in monitor())


def test_undoing_the_file_brings_them_back():
    send(visit())
    assert undo(complete())["vanished_returned"] == 1
    assert vanished() == []


@pytest.mark.parametrize(
    ("action", "status"), [("vouch_for", "booked"), ("record_as_cancelled", "cancelled")]
)
def test_a_supervisor_reviews_their_own_clinics_and_is_not_asked_twice(action, status):
    send(visit(), visit("yonder", "p2", clinic="South"))
    complete()
    browser, page = Client(), reverse("admin:scheduling_disappearance_changelist")
    browser.force_login(staff("sam", SUPERVISOR))
    assert [row.appointment for row in browser.get(page).context["cl"].result_list] == [
        appointment()
    ]
    every = list(Disappearance.objects.values_list("pk", flat=True))
    browser.post(page, {"action": action, "_selected_action": every})
    complete()
    assert (appointment().status, vanished()) == (status, ["yonder"])


def test_a_profile_declares_the_window():
    assert parse_profile("complete_days = [1, 14]", "pas").reading().complete_days == (1, 14)
    with pytest.raises(Refused, match="first day and then the last"):
        parse_profile("complete_days = [14, 1]", "pas")
