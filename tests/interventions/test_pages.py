from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from interventions.calls import Call, record_call, record_unlisted_call
from interventions.models import Intervention, Run, WorkItem
from risk.labels import NHS_DNA, SLOT_LOST
from risk.models import PolicyChoice
from scheduling import audit
from scheduling.merges import merge_patients
from scheduling.models import Clinic, Outcome, PatientMerge, Source
from tests.admin_forms import save
from tests.clinic import (
    appointment,
    at,
    command,
    night,
    past_visits,
    patient,
    rules,
    send,
    staff,
    team,
    visit,
)

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
WORKLIST = "/admin/interventions/workitem/"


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
    ("form", "error"),
    [
        ({"result": "reached"}, "Choose what they said"),
        ({"result": "no_answer", "visit": "confirmed"}, "save the call as reached"),
        ({"result": "voicemail", "cost": "given"}, "save the call as reached"),
        ({"visit": "confirmed"}, "Choose how the call went"),
        ({"result": "call_back"}, "still to come"),
        ({"result": "call_back", "call_back_at": "2027-03-10T05:00"}, "still to come"),
        ({"result": "call_back", "call_back_at": "2027-03-11T10:30"}, "before the visit"),
        ({"result": "reached", "call_back_at": "2027-03-10T15:00"}, "gave a time"),
        ({"call_back_soon": "2027-03-10T15:00", "visit": "move"}, "No visit is left"),
    ],
)
def test_a_result_that_makes_no_sense_is_asked_again_and_keeps_the_note(caller, form, error):
    form = {name.replace("visit", f"visit_{appointment().pk}"): v for name, v in form.items()}
    page = caller.post(card(), {"key": uuid4(), **form, "note": "" if "they" in error else "Kept"})
    assert error in page.text
    assert "they" in error or "Kept" in page.text
    assert not Intervention.objects.exists()


def test_a_call_back_time_is_read_on_the_teams_clock(caller):
    team(timezone="America/New_York")
    caller.post(card(), {"key": uuid4(), "result": "call_back", "call_back_at": "2027-03-10T15:00"})
    assert Intervention.objects.get().call_back_at == at("2027-03-10 15:00", "America/New_York")


def test_the_card_has_what_a_caller_needs(caller):
    details = {"language": "Polish", "carer_name": "Marta Ashwick", "birth_date": "2015-03-11"}
    send(visit(phone="020 7946 0123", **details), visit("far", start="2027-06-01 09:00"))
    send(*past_visits("p1", *["attended"] * 11, "no_show"), visit("s", clinic="South"))
    Clinic.objects.update(country="GB", phone="020 7946 0000")
    rules(call_script="Hi {patient}, about {when} at {clinic}.")
    page = caller.post(card() + "claim/", follow=True)
    for words in (
        *("Polish", "Marta Ashwick", "11 March 2015 (11)", "tel:+44-20-7946-0123"),
        *("Hi Ashwick, about Thursday 11 March at 10:00 at North.", "back on 020 7946 0000"),
        *("Tue 1 Jun 2027, 09:00", "Last 10 visits", "chance of missing"),
    ):
        assert words in page.text
    assert "South" not in page.text
    assert page.context["card"].recent[-1].visit.status == "no_show"
    assert not any(
        word in page.context["card"].scripts[1] for word in ("Ashwick", "North", "March")
    )


def test_the_strip_tells_late_cancellations_and_walk_ins_from_the_rest(caller):
    late, early, clinics, walk_in, missed = past_visits(
        "p1", "cancelled", "cancelled", "cancelled", "attended", "no_show"
    )
    send(
        late | {"changed_by": "patient", "changed_at": late["start"][:10] + " 08:00"},
        early | {"changed_by": "patient", "changed_at": "2027-02-01 08:00"},
        clinics | {"changed_by": "clinic", "changed_at": clinics["start"][:10] + " 08:00"},
        walk_in | {"walk_in": True},
        missed,
    )
    assert [(tile.words, tile.tone) for tile in caller.get(card()).context["card"].recent] == [
        ("Cancelled late", "warn"),
        ("Cancelled", "plain"),
        ("Cancelled", "plain"),
        ("Walked in", "good"),
        ("No-show", "bad"),
    ]


def test_text_from_feeds_and_callers_stays_text(caller):
    send(visit(family_name="<script>name</script>", phone='"><script>phone</script>'))
    form = {"key": uuid4(), "result": "no_answer", "note": "<script>note</script>"}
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
    assert "may have changed" not in page
    clock.advance(hours=7)
    caller.force_login(staff("later still"))
    assert "may have changed" in caller.get(WORKLIST).text
    assert "No trained model" in page


def test_queries_do_not_grow_with_the_lists(caller):
    def queries(count):
        names = {"family_name": "Many", "visit_type": "Review", "phone": "020 7946 0123"}
        for n in range(count):
            missed = visit(f"m{count}-{n}", f"r{count}-{n}", "2027-03-09 10:00", "no_show", **names)
            send(visit(f"b{count}-{n}", f"q{count}-{n}", **names), missed)
            record_unlisted_call(patient(f"r{count}-{n}"), [north], Call("voicemail"), by=user)
        for item in night().items.filter(attempts=0)[1:]:
            answers = {item.decisions.get().appointment: "move"}
            record_call(item, Call("reached", answers, {"cost": "promised"}), by=user)
        caller.post("/admin/interventions/patientsearch/", {"q": "many"})
        counts = {}
        for page in pages:
            with CaptureQueriesContext(connection) as captured:
                assert caller.get(f"/admin/interventions/{page}").status_code == 200
            counts[page] = len(captured)
        return counts

    user, north = staff("other"), Clinic.objects.get(name="North")
    pages = [
        *("workitem/", f"workitem/sheet/{team().pk}/csv/", "patientsearch/?results"),
        *("followup/", "followup/sheet/csv/", "rebooking/", "rebooking/sheet/csv/"),
        *("daysheet/?date=2027-03-11", f"daysheet/sheet/{north.pk}/csv/?date=2027-03-11"),
    ]
    assert queries(2) == queries(7)


def test_an_outcome_is_recorded_and_corrected_in_the_admin(caller, clock):
    url = f"/admin/scheduling/appointment/{appointment().pk}/change/"
    assert "has not come yet" in caller.post(url, {"status": "attended"}).text
    clock.move_to("2027-03-11 09:00")
    caller.force_login(User.objects.get())
    assert "time has not come yet" in caller.post(url, {"status": "no_show"}).text
    caller.post(
        url, {"status": "cancelled", "changed_by": "patient", "changed_at": "2027-03-10T05:30"}
    )
    assert Outcome.objects.get().batch.actor == "caller"
    assert "Corrected" in caller.post(url, {"status": "booked"}, follow=True).text
    assert appointment().status == "booked"


def test_an_administrator_merges_and_separates_patients(administrator):
    merges, pair = (
        "/admin/scheduling/patientmerge/",
        {"duplicate": patient().pk, "survivor": patient("p2").pk},
    )
    search = {"find": "", "find_duplicate": "ashw", "find_survivor": "p2"}
    found = administrator.post(merges + "add/", search | pair).context["sides"]
    assert [side["found"] for side in found] == [[patient()], [patient("p2")]]
    assert "Choose one record" in administrator.post(merges + "add/", {"survivor": ""}).text
    assert patient().records().count() == 1
    administrator.post(merges + "add/", pair)
    assert patient().records().count() == 2
    assert "already one patient" in administrator.post(merges + "add/", pair).text
    administrator.post(
        merges, {"action": "undo", "_selected_action": PatientMerge.objects.get().pk}
    )
    assert patient().records().count() == 1


def test_a_caller_can_not_lift_an_opt_out(caller):
    caller.force_login(staff("plain"))
    caller.post(card(), {"key": uuid4(), "result": "reached", "do_not_call_again": "on"})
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
    assert "1 follow-up" in caller.get(WORKLIST).text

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
    Source.objects.update(statuses={"DNA": "no_show"})
    assert save(administrator, Source.objects.get(), statuses="").statuses == {}


def test_the_label_policy_is_chosen_by_an_administrator_and_the_change_is_kept(administrator):
    page = "/admin/risk/policychoice/"
    for _ in range(2):
        administrator.post(page, {"policy": NHS_DNA.key})
    assert audit.history_of(PolicyChoice.objects.get()).get().changes == {
        "policy": [SLOT_LOST.key, NHS_DNA.key]
    }
    assert administrator.post(page, {"policy": "other"}).status_code == 400
    administrator.force_login(staff("analyst", "Analyst"))
    assert administrator.post(page, {"policy": SLOT_LOST.key}).status_code == 403
    assert administrator.get(page).context["in_force"] == NHS_DNA
