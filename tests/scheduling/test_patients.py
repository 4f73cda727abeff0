import pytest

from scheduling.contact import lift
from scheduling.merges import CannotMerge, merge_patients, undo_merge
from tests.clinic import at, patient, results, send, visit

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]


def insurance_at(local):
    return patient().revisions.known_at(at(local)).get().insurance


def test_a_new_phone_number_counts_as_an_update():
    send(visit(phone="0123"))
    assert results(send(visit(phone="0456"), visit("a2"))) == ["updated", "created"]
    assert patient().phone == "0456"


def test_history_dates_each_value_from_its_booking():
    rows = [
        visit("a2", start="2026-09-10 10:00", booked_at="2026-09-01 10:00", insurance="private"),
        visit("a1", start="2026-03-10 10:00", booked_at="2026-03-01 10:00", insurance="none"),
    ]
    send(*rows)
    assert [insurance_at("2026-08-01"), insurance_at("2026-09-02")] == ["none", "private"]
    assert results(send(*rows)) == ["unchanged"] * 2


def test_a_live_change_leaves_the_past_as_it_was():
    send(visit(insurance="none"))
    send(visit(insurance="private"))
    assert [insurance_at("2027-03-09"), insurance_at("2027-03-11")] == ["none", "private"]


def test_older_history_does_not_replace_todays_phone_number():
    send(visit(phone="0456"))
    send(
        visit("old", start="2024-01-05 10:00", phone="0123", email="a@example.org"), is_history=True
    )
    assert (patient().phone, patient().email) == ("0456", "a@example.org")


@pytest.mark.parametrize("stop", ["deceased", "do_not_contact"])
def test_a_reason_to_stop_contact_is_believed_however_old_its_row(stop):
    send(visit(updated_at="2027-03-09 09:00", **{stop: "no"}))
    send(visit("a2", updated_at="2027-01-04 09:00", **{stop: "yes"}))
    send(visit(phone="0456"))
    assert getattr(patient(), stop) is True


def test_a_date_of_death_means_deceased():
    send(visit(deceased="2027-03-01"))
    assert patient().deceased is True


def test_merges_chain_and_can_be_undone_in_any_order():
    send(*(visit(f"a{n}", f"p{n}") for n in (1, 2, 3)))
    merge_patients(patient("p1"), patient("p2"), by="test")
    second = merge_patients(patient("p1"), patient("p3"), by="test")
    assert patient("p1").records().count() == 3
    with pytest.raises(CannotMerge):
        merge_patients(patient("p3"), patient("p1"), by="test")

    undo_merge(second, by="test")
    assert set(patient("p1").records()) == {patient("p1"), patient("p2")}
    assert list(patient("p3").records()) == [patient("p3")]


@pytest.mark.parametrize("stop", ["deceased", "do_not_contact"])
class TestStoppingContact:
    @pytest.mark.parametrize("fault", [{"status": "Patient died"}, {"status": "booked"}])
    def test_a_rejected_or_held_row_still_stops_it(self, stop, fault):
        send(visit(status="cancelled", phone="0123"))
        assert results(send(visit(phone="0456", **{stop: "yes"}, **fault))) == ["rejected"]
        assert (getattr(patient(), stop), patient().phone) == (True, "0123")

    def test_only_a_no_dated_after_we_heard_the_yes_lifts_it(self, stop):
        send(visit(**{stop: "yes"}))
        send(visit(**{stop: "no"}))
        send(visit(updated_at="2027-03-10 05:00", **{stop: "no"}))
        assert getattr(patient(), stop) is True
        send(visit(updated_at="2027-03-10 06:30", **{stop: "no"}))
        assert getattr(patient(), stop) is False

    def test_an_administrator_can_lift_it(self, stop):
        send(visit(**{stop: "yes"}))
        lift(patient(), stop, by="admin")
        assert getattr(patient(), stop) is False


def test_each_new_portal_login_is_one_event():
    for when in ("2027-03-01 09:00", "2027-03-01 09:00", "2027-03-05 09:00", "2027-03-01 09:00"):
        send(visit(portal_login_at=when))
    assert (patient().events.count(), patient().portal_login_at) == (2, at("2027-03-05 09:00"))
