import pytest
from django.utils import timezone

from risk.labels import NHS_DNA, SLOT_LOST
from risk.loading import load_everything
from scheduling.models import Clinic
from tests.clinic import appointment, night, send, visit

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
BY_PATIENT = {"status": "cancelled", "changed_by": "patient"}
# A visit on 8 March at 10:00, and its label under slot_lost and under nhs_dna.
CASES = [
    ({"status": "attended"}, False, False),
    ({"status": "attended_late"}, False, False),
    ({"status": "left_unseen"}, False, False),
    ({"status": "no_show"}, True, True),
    ({"status": "late_not_seen"}, True, True),
    ({"status": "booked"}, None, None),
    ({"status": "entered_in_error"}, None, None),
    ({"status": "attended", "walk_in": True}, None, None),
    (BY_PATIENT | {"changed_at": "2027-03-07 10:01"}, True, None),
    (BY_PATIENT | {"changed_at": "2027-03-07 10:00"}, None, None),
    (BY_PATIENT | {"changed_at": "2027-03-08 09:00", "status": "rescheduled"}, True, None),
    (BY_PATIENT | {"changed_at": "2027-03-08 09:00", "changed_by": "clinic"}, None, None),
    (BY_PATIENT | {"changed_at": "2027-03-08 09:00", "changed_by": None}, None, None),
    (BY_PATIENT, None, None),
    (BY_PATIENT | {"changed_at": "2027-03-08"}, True, None),
    (BY_PATIENT | {"changed_at": "2027-03-07"}, None, None),
    (BY_PATIENT | {"changed_at": "2027-03-08 08:00", "start": "2027-03-08"}, True, None),
    (BY_PATIENT | {"changed_at": "2027-03-07 20:00", "start": "2027-03-08"}, None, None),
]


def labels(policy=SLOT_LOST):
    return dict(load_everything(policy).labels(timezone.now())["appointment", "missed"].rows())


@pytest.mark.parametrize(("column", "policy"), [(1, SLOT_LOST), (2, NHS_DNA)])
def test_each_outcome_gets_its_policys_label(column, policy):
    send(*(visit(f"a{n}", start="2027-03-08 10:00") | case[0] for n, case in enumerate(CASES)))
    found = labels(policy)
    got = [found.get(appointment(f"a{n}").pk) for n in range(len(CASES))]
    assert got == [case[column] for case in CASES]


def test_the_notice_period_is_the_clinics_own():
    send(visit(start="2027-03-08 10:00", changed_at="2027-03-06 12:00", **BY_PATIENT))
    Clinic.objects.update(notice_hours=48)
    assert list(labels().values()) == [True]


def test_a_listed_visit_and_its_successors_are_no_labels(clock):
    send(visit("kept"), visit("moved", "p2"), visit("replaced", "p3"))
    send(visit("unlisted", "p4", booked_at="2027-03-09 12:00"))
    night()
    send(visit("moved", "p2", "2027-03-17 10:00"), visit("replaced", "p3", status="rescheduled"))
    send(visit("new", "p3", "2027-03-17 10:00", status="rescheduled", rescheduled_from="replaced"))
    send(visit("newer", "p3", "2027-03-18 10:00", rescheduled_from="new"))
    clock.move_to("2027-03-19 06:00")
    send(
        *(
            {"appointment_id": id, "status": "attended"}
            for id in ("kept", "moved", "newer", "unlisted")
        )
    )
    assert list(labels()) == [appointment("unlisted").pk]
