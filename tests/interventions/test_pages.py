import pytest
from django.contrib import admin
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from interventions.calls import Call, record_call
from interventions.models import Intervention, Run, WorkItem
from scheduling.api_keys import find_key
from scheduling.merges import merge_patients
from scheduling.models import Clinic, Outcome, PatientMerge, Source
from tests.clinic import (
    appointment,
    command,
    load_simulated,
    night,
    patient,
    rules,
    send,
    staff,
    team,
    visit,
)

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
WORKLIST = "/admin/interventions/workitem/"
# Whether a caller and an administrator may open each list. A page with no row fails the test.
ACCESS = {
    "auth.group": (False, False),
    "auth.user": (False, False),
    "interventions.clinicrules": (False, True),
    "interventions.decision": (False, True),
    "interventions.run": (False, True),
    "interventions.team": (False, True),
    "interventions.workitem": (True, True),
    "risk.alert": (False, True),
    "risk.policychoice": (False, True),
    "risk.riskmodel": (False, True),
    "risk.training": (False, True),
    "scheduling.apikey": (False, True),
    "scheduling.appointment": (False, True),
    "scheduling.batch": (False, True),
    "scheduling.clinic": (False, True),
    "scheduling.patient": (False, True),
    "scheduling.patientmerge": (False, True),
    "scheduling.rejection": (False, True),
    "scheduling.source": (False, True),
    "scheduling.specialty": (False, True),
}


@pytest.fixture
def caller(client, clock):
    send(visit(family_name="Ashwick"), visit("a2", "p2", clinic="South", family_name="Southern"))
    command("nightly")
    client.force_login(staff(role="Supervisor"))
    return client


@pytest.fixture
def administrator(caller):
    caller.force_login(staff("admin", "Administrator", clinics=()))
    return caller


def card(id="p1"):
    return f"{WORKLIST}{WorkItem.objects.get(patient__external_id=id).pk}/"


def test_every_page_opens_for_its_roles_only_and_says_when_data_is_simulated(client):
    load_simulated(3000, 1)
    send(visit(status="?"), source="simulated")
    command("train")
    command("nightly")
    names = Clinic.objects.values("name")
    users = staff(clinics=names), staff("admin", "Administrator"), staff("nobody", None, names)
    assert "Simulated data" in client.get("/admin/login/").text
    for model in admin.site._registry:
        name, first = (
            f"admin:{model._meta.app_label}_{model._meta.model_name}",
            model.objects.first(),
        )
        urls = [reverse(f"{name}_changelist")]
        urls += [reverse(f"{name}_change", args=[first.pk])] if first else []
        for user, allowed in zip(users, (*ACCESS[model._meta.label_lower], False), strict=True):
            client.force_login(user)
            for url in urls:
                response = client.get(url)
                assert response.status_code == (200 if allowed else 403), (user, url)
                assert not allowed or "Simulated data" in response.text
        client.logout()
        assert all(client.get(url).url.startswith("/admin/login/") for url in urls)


def test_nothing_of_another_clinic_shows_to_a_caller(caller):
    theirs, south = appointment("a2"), team("South").pk
    for url in (WORKLIST, "/admin/scheduling/appointment/", "/admin/scheduling/patient/"):
        page = caller.get(url).text
        assert "Ashwick" in page
        assert "South" not in page
        assert "Simulated data" not in page
    for url in (
        card("p2"),
        f"{WORKLIST}?team={south}",
        f"/admin/scheduling/appointment/{theirs.pk}/change/",
    ):
        assert caller.get(url).status_code == 404
    for url in (card("p2") + "claim/", card("p2"), f"{WORKLIST}next/{south}/outreach/"):
        assert caller.post(url).status_code == 404
    assert caller.get(f"/admin/scheduling/patient/{theirs.patient_id}/change/").status_code == 302


def test_a_central_list_takes_access_to_all_its_clinics(caller):
    rules("South", team=team())
    assert "Ask an administrator" in caller.get(WORKLIST).text


def test_a_page_left_open_refuses_to_start_the_call(caller):
    send({"appointment_id": "a1", "status": "cancelled"})
    page = caller.post(card() + "claim/", follow=True).text
    assert "The visit is no longer booked." in page
    assert "Ashwick" not in page


@pytest.mark.parametrize(
    ("result", "answer", "error"),
    [
        ("reached", "", "Choose what they said"),
        ("no_answer", "confirmed", "save the call as reached"),
    ],
)
def test_a_result_that_makes_no_sense_is_asked_again(caller, result, answer, error):
    form = {"attempt": 1, "result": result, f"visit_{appointment().pk}": answer}
    assert error in caller.post(card(), form).text
    assert not Intervention.objects.exists()


def test_text_from_feeds_and_callers_stays_text(caller):
    send(visit(family_name="<script>name</script>", phone='"><script>phone</script>'))
    form = {"attempt": 1, "result": "no_answer", "note": "<script>note</script>"}
    pages = caller.post(card(), form, follow=True).text + caller.get(card()).text
    for word in ("name", "phone", "note"):
        assert f"<script>{word}" not in pages
        assert f"&lt;script&gt;{word}" in pages


def test_the_list_says_when_it_is_old_and_why(caller, clock):
    clock.advance(hours=20)
    Run.objects.create(
        team=team(),
        date=team().today(),
        is_replay=False,
        started_at=appointment().known_from,
        error="X",
    )
    caller.force_login(staff("later"))
    page = caller.get(WORKLIST).text
    for words in ("run failed", "was made on Wednesday 10 March", "20\xa0hours ago", "Ashwick"):
        assert words in page
    assert "No trained model" in page


def test_queries_do_not_grow_with_the_list(caller):
    def queries():
        for item in WorkItem.objects.filter(attempts=0, team=team()):
            answers = {item.decisions.get().appointment: "move"}
            record_call(item, Call("reached", answers), by=user)
        with CaptureQueriesContext(connection) as captured:
            caller.get(WORKLIST)
        return len(captured)

    user = staff("other")
    for_one = queries()
    send(*(visit(f"b{n}", f"q{n}", visit_type="Review") for n in range(9)))
    night()
    assert queries() == for_one


def test_an_outcome_is_recorded_and_corrected_in_the_admin(caller, clock):
    url = f"/admin/scheduling/appointment/{appointment().pk}/change/"
    assert "has not come yet" in caller.post(url, {"status": "attended"}).text
    caller.post(
        url, {"status": "cancelled", "changed_by": "patient", "changed_at": "2027-03-10T05:30"}
    )
    assert Outcome.objects.get().batch.actor == "caller"
    assert "Corrected" in caller.post(url, {"status": "booked"}, follow=True).text
    assert appointment().status == "booked"


def test_a_new_key_is_shown_once_and_can_be_revoked(administrator):
    keys = "/admin/scheduling/apikey/"
    page = administrator.post(keys + "add/", {"source": Source.objects.get().pk, "name": "Feed"})
    token = page.context["key"].token
    assert token in page.text
    assert token not in administrator.get(keys).text
    administrator.post(keys, {"action": "revoke", "_selected_action": find_key(token).pk})
    assert find_key(token) is None


def test_an_administrator_merges_and_separates_patients(administrator):
    merges, pair = (
        "/admin/scheduling/patientmerge/",
        {"duplicate": patient().pk, "survivor": patient("p2").pk},
    )
    administrator.post(merges + "add/", pair)
    assert patient().records().count() == 2
    assert "already one patient" in administrator.post(merges + "add/", pair).text
    administrator.post(
        merges, {"action": "undo", "_selected_action": PatientMerge.objects.get().pk}
    )
    assert patient().records().count() == 1


def test_a_caller_can_not_lift_an_opt_out(caller):
    caller.force_login(staff("plain"))
    caller.post(card(), {"attempt": 1, "result": "reached", "do_not_call_again": "on"})
    action = (
        "/admin/scheduling/patient/",
        {"action": "allow_calls", "_selected_action": patient().pk},
    )
    caller.post(*action)
    assert patient().opt_outs.get().known_until is None
    caller.force_login(staff("admin", "Administrator"))
    caller.post(*action)
    assert patient().opt_outs.get().lifted_by == "admin"


def test_an_administrator_sets_up_a_clinic(administrator):
    form = {"name": "East", "timezone": "Europe/Paris", "weekdays": ["6", "2"], "notice_hours": 48}
    form |= {
        f"{inline}-{n}_FORMS": 0 for inline in ("closures", "codes") for n in ("TOTAL", "INITIAL")
    }
    url = "/admin/scheduling/clinic/add/"
    assert "Known regions" in administrator.post(url, form | {"country": "GB", "region": "X"}).text
    administrator.post(url, form)
    assert Clinic.objects.get(name="East").weekdays == "26"
    assert "East" in administrator.get("/admin/interventions/team/").text


def test_a_team_or_date_with_no_run_says_so(caller):
    assert "No list for 4 January 2027" in caller.get(f"{WORKLIST}?date=2027-01-04").text
    Run.objects.all().delete()
    assert "after the first nightly run" in caller.get(WORKLIST).text


def test_calls_stay_with_their_clinic_when_it_changes_teams(caller, clock):
    own, other = team("South"), staff("other")
    record_call(
        WorkItem.objects.get(team=own), Call("reached", {appointment("a2"): "cancel"}), by=other
    )
    send(visit("a3", "p3", "2027-03-12 10:00", clinic="South", family_name="Southerner"))
    rules("South", team=team())
    night()
    record_call(WorkItem.objects.get(patient=patient("p3")), Call("wrong_number"), by=other)
    caller.force_login(staff("both", clinics=("North", "South")))
    assert "enter the cancellation" in caller.get(WORKLIST).text

    rules("South", team=own)
    caller.force_login(staff("north"))
    assert caller.get(card("p3")).status_code == 404
    assert "South" not in caller.get(WORKLIST).text


def test_the_card_has_the_numbers_of_every_merged_record(caller):
    send(visit("a3", "p3", "2027-06-01 10:00", phone="020 7946 0123", interpreter=True))
    merge_patients(patient("p3"), patient(), by="test")
    page = caller.get(card()).text
    assert "020 7946 0123" in page
    assert "Needs an interpreter" in page


def test_a_status_map_can_be_emptied(administrator):
    url = f"/admin/scheduling/source/{Source.objects.get().pk}/change/"
    assert (
        administrator.post(url, {"name": "pas", "timezone": "UTC", "statuses": ""}).status_code
        == 302
    )
