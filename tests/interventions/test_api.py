"""A partner with a call centre of its own."""

import pytest
from django.contrib.auth.models import User

from interventions import claims
from interventions.models import FollowUp, Intervention, WorkItem
from scheduling.merges import merge_patients, undo_merge
from scheduling.models import AuditEntry, OptOut
from tests.api_client import Partner
from tests.clinic import night, past_visits, patient, rules, send, staff, team, visit
from tests.processes import together

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
CONFIRMED = {"result": "reached", "answers": [{"appointment_id": "a1", "answer": "confirmed"}]}


class Centre(Partner):
    def items(self):
        (only,) = self.read("worklists")["results"]
        return self.read(f"worklists/{only['team']}")["items"]

    def waiting(self):
        return [item["patient"]["patient_id"] for item in self.items()]

    def claim(self, item, caller="Pat", action="claim"):
        return self.send(f"work-items/{item}/{action}", {"caller": caller})

    def call(self, item, **said):
        usual = {"call_id": "c1", "work_item": item, "caller": "Pat", "result": "no_answer"}
        return self.send("interventions", usual | said)


@pytest.fixture
def centre():
    details = {"family_name": "Ashwick", "phone": "0161 496 0001", "other_phone": "0161 496 0002"}
    send(*past_visits("p1", "no_show"), visit(**details), visit("a2", "p2"))
    night()
    return Centre()


def item_of(id="p1"):
    return WorkItem.objects.get(patient__external_id=id).pk


def test_the_list_is_in_order_audited_and_never_shows_who_may_not_be_called(centre):
    first, second = centre.items()
    assert (first["patient"]["family_name"], first["state"]) == ("Ashwick", "ready")
    assert first["visits"][0]["start"] == "2027-03-11T10:00:00+00:00"
    assert first["visits"][0]["score"]["risk"] > second["visits"][0]["score"]["risk"]
    entry = AuditEntry.objects.latest("pk")
    assert (entry.actor, entry.action, entry.patient_count) == (str(centre.key), "viewed", 2)

    centre.send("patients", {"patient_id": "p1", "deceased": True})
    assert centre.waiting() == ["p2"]
    assert centre.claim(item_of()).json()["code"] == "not_callable"
    centre.send("outcomes", {"appointment_id": "a2", "status": "cancelled"})
    assert centre.waiting() == []


def test_a_call_does_what_one_on_the_page_does_and_counts_once(centre, client):
    said = {
        "result": "reached",
        "answers": [{"appointment_id": "a1", "answer": "cancel"}],
        "barriers": [{"kind": "transport", "help": "promised"}],
    }
    assert centre.claim(item_of()).json()["state"] == "being_called"
    first, again = centre.call(item_of(), **said), Centre().call(item_of(), **said)
    assert (first.status_code, again.status_code, first.json()["is_done"]) == (201, 200, True)
    assert first.json() == again.json()
    assert centre.call(item_of("p2")).json()["code"] == "call_id_reused"
    assert Intervention.objects.get().phone == "0161 496 0001"
    assert sorted(FollowUp.objects.values_list("kind", flat=True)) == ["cancel", "transport"]
    assert centre.waiting() == ["p2"]

    caller = User.objects.get()
    assert (caller.is_active, caller.has_usable_password()) == (False, False)
    client.force_login(staff())
    assert "Pat (pas)" in client.get(f"/admin/interventions/workitem/{item_of()}/").text


def test_a_wrong_number_is_dropped_and_an_unanswered_call_rests(centre):
    centre.call(item_of(), result="wrong_number")
    assert centre.items()[0]["patient"]["phones"] == [
        {"number": "0161 496 0002", "is_carers": False}
    ]
    assert centre.call(item_of(), call_id="c2").json()["retry_at"].startswith("2027-03-10T08:00")
    assert (centre.items()[0]["state"], centre.items()[0]["attempts"]) == ("resting", 2)


def test_claims_hold_between_staff_and_a_partners_callers(centre):
    item, ours = WorkItem.objects.get(pk=item_of()), staff("imogen")
    claims.claim(item, by=ours)
    for refused in (centre.claim(item.pk), centre.call(item.pk)):
        assert (refused.status_code, refused.json()["code"]) == (409, "claimed")
        assert "imogen" not in refused.text
    claims.release(item, by=ours)

    assert centre.claim(item.pk).status_code == 200
    assert centre.claim(item_of("p2"), "Sam").status_code == 200
    centre.claim(item.pk, "Sam", "release")
    assert centre.call(item.pk, caller="Sam").status_code == 409
    with pytest.raises(claims.CannotCall):
        claims.claim(item, by=ours)
    assert centre.claim(item.pk, action="release").status_code == 204
    claims.claim(item, by=ours)
    assert centre.call(item.pk, do_not_call_again=True).status_code == 409
    assert OptOut.objects.filter(patient=patient()).exists()


@pytest.mark.parametrize(
    "said",
    [
        {"result": "reached"},
        {"result": "call_back"},
        {"result": "call_back", "call_back_at": "2027-04-01T09:00:00Z"},
        {"call_back_at": "2027-03-10T14:00:00Z"},
        {"answers": CONFIRMED["answers"]},
        CONFIRMED | {"answers": CONFIRMED["answers"] * 2},
        CONFIRMED | {"answers": [{"appointment_id": "a2", "answer": "cancel"}]},
    ],
)
def test_a_call_that_makes_no_sense_is_refused(centre, said):
    assert centre.call(item_of(), **said).json()["code"] == "invalid"
    assert not Intervention.objects.exists()


def test_a_call_back_is_kept(centre):
    told = centre.call(item_of(), result="call_back", call_back_at="2027-03-10T15:00:00+01:00")
    assert told.json()["retry_at"] == "2027-03-10T14:00:00Z"


@pytest.mark.django_db(transaction=True)
def test_a_call_sent_twice_at_once_counts_once(centre):
    item = item_of()
    senders = [lambda partner=each: partner.call(item, **CONFIRMED) for each in (centre, Centre())]
    assert sorted(response.status_code for response in together(*senders)) == [200, 201]


def test_a_merge_shows_nothing_of_another_sources_record():
    theirs = {"family_name": "Secret", "phone": "0161 496 0999", "carer_name": "Secret"}
    send(visit(phone="0161 496 0001"), visit("a2", "p2"))
    send(
        visit("o1", "secret1", "2027-06-01 10:00", clinic="East", **theirs),
        visit("o2", "secret2", clinic="East", **theirs),
        source="other",
    )
    rules("East", team=team())
    merge = merge_patients(patient("p1"), patient("secret1"), by="test")
    merge_patients(patient("secret2"), patient("p2"), by="test")
    night()
    centre = Centre()
    # One call would settle both sources' visits for p2, so that one is left to our own staff.
    assert centre.waiting() == ["p1"]
    assert centre.claim(item_of("p2")).status_code == 404
    shown = str([centre.items(), centre.claim(item_of("secret1")).json()]).lower()
    assert [word in shown for word in ("496 0001", "496 0999", "secret")] == [True, False, False]
    undo_merge(merge, by="test")
    assert centre.call(item_of("secret1"), do_not_call_again=True).status_code == 404
