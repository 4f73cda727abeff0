import pytest

from interventions.calls import Call, record_call, record_unlisted_call, undo_call
from interventions.claims import CannotCall
from interventions.follow_ups import close, reopen
from interventions.models import FollowUp, WorkItem
from scheduling import audit
from tests.clinic import appointment, decisions, night, patient, send, staff, team, visit

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
MONDAY = "2027-03-15 10:00"
PAGE = "/admin/interventions/followup/"


@pytest.fixture
def caller(clock):
    send(visit(start=MONDAY, family_name="Ashwick"), visit("south", start=MONDAY, clinic="South"))
    night()
    return staff()


def reached(caller, answer=None, **more):
    answers = {appointment(): answer} if answer else {}
    return record_call(WorkItem.objects.get(), Call("reached", answers, **more), by=caller)


def to_do():
    return sorted(FollowUp.objects.open().values_list("kind", flat=True))


def test_only_promised_help_and_changes_are_left_to_do(caller):
    barriers = {"transport": "promised", "cost": "given", "access": "none"}
    assert reached(caller, "move", barriers=barriers).barriers.count() == 3
    assert to_do() == ["move", "transport"]


def test_promised_help_stays_until_someone_closes_it(caller, clock):
    reached(caller, "confirmed", barriers={"transport": "promised"})
    clock.advance(days=30)
    send({"appointment_id": "a1", "status": "attended"})
    assert to_do() == ["transport"]
    close(FollowUp.objects.get(), "done", by=caller)
    assert to_do() == []
    reopen(FollowUp.objects.get(), by=caller)
    assert to_do() == ["transport"]


def test_a_move_closes_when_the_source_reports_it(caller):
    reached(caller, "move")
    send(visit(start="2027-04-01 10:00"))
    assert to_do() == []


def test_a_change_marked_as_entered_comes_back_if_the_source_disagrees(caller, clock, client):
    reached(caller, "cancel")
    close(FollowUp.objects.get(), "done", by=caller)
    send(visit(start=MONDAY))
    assert to_do() == []

    clock.advance(hours=25)
    assert to_do() == []
    send(visit(start=MONDAY))
    client.force_login(caller)
    page = client.get(PAGE).text
    assert "Marked done, but still booked" in page
    assert "Overdue" in page


def test_a_request_that_is_dropped_lets_the_visit_be_listed_again(caller, clock):
    team(cooldown_days=0)
    record_unlisted_call(patient(), [], Call("reached", {appointment(): "cancel"}), by=caller)
    clock.advance(days=1)
    assert decisions(night())["a1"] == "change_requested"
    close(FollowUp.objects.get(), "dropped", by=caller)
    clock.advance(days=1)
    assert decisions(night())["a1"] == "at_risk"


def test_what_the_patient_said_last_stands(caller):
    reached(caller, "cancel")
    again = Call("reached", {appointment(): "confirmed"}, is_inbound=True)
    call = record_unlisted_call(patient(), [], again, by=caller)
    assert to_do() == []
    undo_call(call, by=caller)
    assert to_do() == ["cancel"]


def test_a_call_that_was_acted_on_can_not_be_undone(caller):
    call = reached(caller, "cancel")
    close(FollowUp.objects.get(), "done", by=staff("desk"))
    with pytest.raises(CannotCall, match="already acted"):
        undo_call(call, by=caller)


def test_the_desk_closes_one_and_can_open_it_again(caller, client):
    reached(caller, "move", note="Mornings only")
    client.force_login(staff("desk", "Front desk"))
    assert "Mornings only" in client.get(PAGE).text
    address = f"{PAGE}{FollowUp.objects.get().pk}/state/"
    assert "Nothing to follow up" in client.post(address, {"state": "done"}, follow=True).text
    assert "Ashwick" in client.get(PAGE + "?closed").text
    client.post(address, {"state": "open"})
    assert to_do() == ["move"]


def test_a_note_about_two_clinics_is_not_shown_to_one(caller, client):
    answers = {appointment(): "move", appointment("south"): "cancel"}
    record_unlisted_call(patient(), [], Call("reached", answers, note="Scan results"), by=caller)
    client.force_login(caller)
    pages = client.get(PAGE).text + client.get(PAGE + "sheet/csv/").text
    assert "Move the visit" in pages
    for hidden in ("Scan results", "South", "Enter the cancellation"):
        assert hidden not in pages


def test_a_page_left_open_can_not_bring_back_a_request_that_the_patient_withdrew(caller, client):
    request = reached(caller, "cancel").follow_ups.get()
    record_unlisted_call(patient(), [], Call("reached", {appointment(): "confirmed"}), by=caller)
    client.force_login(staff("desk", "Front desk"))
    page = client.post(f"{PAGE}{request.pk}/state/", {"state": "done"}, follow=True)
    assert "had closed already" in page.text
    assert FollowUp.objects.get().closed_as == "dropped"


def test_a_double_click_closes_once_and_returns_to_the_same_view(caller, client):
    request = reached(caller, "move").follow_ups.get()
    client.force_login(caller)
    view = f"?only={request.clinic_id}&page=2"
    for _ in range(2):
        assert client.post(f"{PAGE}{request.pk}/state/{view}", {"state": "done"}).url == PAGE + view
    assert "had closed already" not in client.get(PAGE).text
    assert audit.history_of(request).count() == 1
