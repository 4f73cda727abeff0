from uuid import uuid4

import pytest

from interventions.rebooking import misses_to_rebook
from scheduling.merges import merge_patients
from scheduling.models import Clinic
from tests.clinic import appointment, patient, send, staff, visit
from tests.links import links_on

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
MISS = visit("miss", start="2027-03-08 10:00", status="no_show", family_name="Ashwick")
PAGE = "/admin/interventions/rebooking/"


def to_rebook():
    return [miss.external_id for miss in misses_to_rebook(Clinic.objects.filter(name="North"))]


@pytest.mark.parametrize(
    ("other", "stays"),
    [
        ({"start": "2027-03-08 15:00", "status": "attended", "walk_in": True}, False),
        ({"start": "2027-03-09 15:00", "status": "attended"}, False),
        ({"start": "2027-09-01 10:00", "booked_at": "2027-03-09 09:00"}, False),
        ({"start": "2027-03-15 10:00"}, False),
        ({"start": "2027-09-01 10:00"}, True),
        ({"start": "2027-03-05 10:00", "status": "attended"}, True),
        ({"start": "2027-03-09 10:00"}, True),
        ({"start": "2027-03-15 10:00", "status": "cancelled"}, True),
        ({"start": "2027-03-08 15:00", "status": "attended", "clinic": "Eyes"}, True),
        ({"start": "2027-03-15 10:00", "patient": "someone else"}, True),
        ({"start": "2027-01-05 10:00", "deceased": True}, False),
        ({"start": "2027-01-05 10:00", "do_not_contact": True}, False),
    ],
)
def test_a_miss_stays_until_something_makes_up_for_it(other, stays):
    send(MISS, visit("other", **other))
    assert to_rebook() == (["miss"] if stays else [])


def test_a_booking_in_the_same_specialty_or_under_a_merged_record_counts():
    send(MISS | {"specialty": "Heart"}, visit("b", "twin", clinic="Annexe", specialty="Heart"))
    assert to_rebook() == ["miss"]
    merge_patients(patient("twin"), patient(), by="test")
    assert to_rebook() == []


def test_a_patient_is_there_once_and_only_for_two_weeks(clock):
    send(MISS, visit("before", start="2027-03-01 10:00", status="no_show"))
    assert to_rebook() == ["miss"]
    clock.advance(days=13)
    assert to_rebook() == []


def test_the_desk_rings_and_then_takes_them_off_with_a_reason(client):
    send(MISS, visit("s", "p2", "2027-03-08", "no_show", clinic="South", family_name="Southern"))
    client.force_login(staff("desk", "Front desk"))
    ringing = f"/admin/interventions/patientsearch/{patient().pk}/?ring=1"
    client.post(ringing, {"key": uuid4(), "result": "voicemail"})
    page = client.get(PAGE).text
    assert "Left a voicemail" in page
    assert "South" not in page

    address = f"{PAGE}{appointment('miss').pk}/settle/"
    assert "Give a reason" in client.post(address, follow=True).text
    client.post(address, {"reason": "Moved away"})
    assert to_rebook() == []
    assert client.post(f"{PAGE}{appointment('s').pk}/settle/", {"reason": "x"}).status_code == 404


def test_a_call_to_rebook_names_the_miss_and_ends_back_on_the_list(client):
    send(MISS)
    client.force_login(staff("desk", "Front desk"))
    [ringing] = [link for link in links_on(client.get(PAGE)) if "ring=1" in link]
    assert f"They missed {appointment('miss').when}" in client.get(ringing).text
    assert client.post(ringing, {"key": uuid4(), "result": "voicemail"}).url == f"{PAGE}?only="
