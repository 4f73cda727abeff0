import csv
import io

import pytest

from scheduling.models import AuditEntry, Clinic
from tests.clinic import night, patient, send, staff, team, visit

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
NAME = '=HYPERLINK("x") <b>Ødegård'


@pytest.fixture
def sheets(client, clock):
    send(
        visit(family_name=NAME, phone="+442079460123", carer_phone="07700900111"),
        visit("a2", "p2", family_name="Since"),
        visit("m1", "p3", "2027-03-09 10:00", "no_show", family_name=NAME),
        visit("m2", "p4", "2027-03-09 10:00", "no_show", family_name="Since"),
    )
    Clinic.objects.update(country="GB")
    night()
    send(*({"appointment_id": id, "deceased": True} for id in ("a2", "m2")))
    client.force_login(staff(role="Supervisor"))
    clinic = Clinic.objects.get().pk
    return {
        "worklist": f"/admin/interventions/workitem/sheet/{team().pk}/%s/",
        "day sheet": f"/admin/interventions/daysheet/sheet/{clinic}/%s/?date=2027-03-11",
        "to rebook": "/admin/interventions/rebooking/sheet/%s/",
    }


def rows(response):
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


@pytest.mark.parametrize("name", ["worklist", "day sheet", "to rebook"])
def test_a_sheet_keeps_text_as_text_leaves_out_the_dead_and_is_logged(client, sheets, name):
    assert [row["Patient"] for row in rows(client.get(sheets[name] % "csv"))] == ["'" + NAME]
    paper = client.get(sheets[name] % "print").text
    assert "&lt;b&gt;Ødegård" in paper
    assert "Since" not in paper
    exports = AuditEntry.objects.filter(action="exported", actor="caller")
    assert [entry.patients.get().family_name for entry in exports] == [NAME, NAME]


def test_numbers_are_written_so_that_a_spreadsheet_leaves_them_alone(client, sheets):
    (row,) = rows(client.get(sheets["worklist"] % "csv"))
    assert row["Phone"] == "020 7946 0123; 07700 900111 (carer)"
    assert "020\xa07946\xa00123<br>07700" in client.get(sheets["worklist"] % "print").text


def test_a_number_with_hyphens_is_not_left_to_be_read_as_a_sum(client, sheets):
    send(visit("m1", "p3", "2027-03-09 10:00", "no_show", phone="+44-20-7946-0123"))
    (row,) = rows(client.get(sheets["to rebook"] % "csv"))
    assert row["Phone"] == "020 7946 0123"


def test_looking_at_a_list_or_a_card_is_logged(client, sheets):
    client.get("/admin/interventions/workitem/")
    client.get(f"/admin/interventions/workitem/{patient().work_items.get().pk}/")
    views = AuditEntry.objects.filter(action="viewed", patients=patient()).order_by("pk")
    assert [entry.what for entry in views] == ["Worklist", "Call"]
