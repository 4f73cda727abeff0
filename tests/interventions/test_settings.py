from datetime import date

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from interventions.calls import Call, record_call
from interventions.models import ClinicRules, Defaults, Team, WorkItem
from interventions.roles import ADMINISTRATOR, SUPERVISOR
from interventions.scripts import CALL_SCRIPT, VOICEMAIL_SCRIPT
from interventions.teams import move_clinics
from scheduling.models import AuditEntry, Clinic, Provider, VisitType
from tests.admin_forms import page_of, refusal, save, submit, values_on
from tests.clinic import decisions, listed, night, rules, send, staff, team, visit

pytestmark = pytest.mark.usefixtures("db", "clock", "clinics")
GROUPING = "/admin/interventions/team/add/"
LISTS = [
    *("/admin/scheduling/clinic/", "/admin/interventions/clinicrules/"),
    *("/admin/interventions/team/", "/admin/interventions/run/"),
]


@pytest.fixture
def clinics(db, clock):
    send(
        visit(specialty="Pédiatrie", provider="Dr Near", visit_type="Review"),
        visit("a2", "p2", clinic="Southgate", provider="Dr Far", visit_type="Dialysis"),
    )
    rules("North", risk_threshold=0)
    rules("Southgate", risk_threshold=0)


@pytest.fixture
def administrator(client):
    client.force_login(staff("admin", ADMINISTRATOR))
    return client


@pytest.fixture
def supervisor(client):
    client.force_login(staff("super", SUPERVISOR))
    return client


def ids(*names):
    return [Clinic.objects.get(name=name).pk for name in names]


class TestCallingRules:
    def test_thresholds_are_read_and_written_in_per_cent(self, supervisor):
        saved = save(supervisor, rules(), risk_threshold="7", deviation_threshold="12.5")
        assert (saved.risk_threshold, saved.deviation_threshold) == (0.07, 0.125)
        assert values_on(supervisor, page_of(saved))["risk_threshold"] == ["7"]

    @pytest.mark.parametrize("typed", ["101", "-1", "nan", "a tenth", ""])
    def test_a_bad_threshold_is_refused_and_left_as_typed(self, supervisor, typed):
        form = submit(supervisor, page_of(rules()), risk_threshold=typed).context["adminform"].form
        assert (list(form.errors), form["risk_threshold"].value()) == (["risk_threshold"], typed)

    def test_an_exclusion_keeps_a_visit_off_the_list(self, supervisor):
        save(supervisor, rules(), excluded_providers=Provider.objects.get(code="Dr Near").pk)
        assert decisions(night()) == {"a1": "provider"}

    def test_the_standard_scripts_are_shown_and_stay_standard_until_reworded(self, supervisor):
        assert values_on(supervisor, page_of(rules()))["voicemail_script"] == [VOICEMAIL_SCRIPT]
        assert save(supervisor, rules()).call_script == ""
        assert save(supervisor, rules(), call_script="Hi {patient}").scripts()[0] == "Hi {patient}"
        assert save(supervisor, rules(), call_script="").scripts()[0] == CALL_SCRIPT

    @pytest.mark.parametrize(
        ("script", "cause"),
        [
            ("This is NORTH's desk.", "Leave out: north"),
            ("Pediatrie here, please ring {phone}.", "Leave out: pediatrie"),
            ("A message for {patient}.", "{patient} can"),
            ("This is {clinic}.", "{clinic} can"),
        ],
    )
    def test_a_voicemail_that_reveals_anything_is_refused(self, supervisor, script, cause):
        assert cause in refusal(supervisor, rules(), voicemail_script=script)

    def test_a_voicemail_is_withdrawn_when_the_clinic_takes_a_name_that_it_says(self, supervisor):
        script = "Riverside here. Please ring the desk on {phone}."
        Clinic.objects.filter(name="North").update(name="The Phone Room")
        saved = save(supervisor, rules("The Phone Room"), voicemail_script=script)
        assert saved.scripts()[1] == script
        Clinic.objects.filter(name="The Phone Room").update(name="Riverside Oncology")
        assert rules("Riverside Oncology").scripts()[1] == VOICEMAIL_SCRIPT


class TestTeams:
    def test_a_weekday_can_have_its_own_capacity_even_none(self, supervisor):
        saved = save(
            supervisor, team(), outreach_by_weekday_Wed="0", investigate_by_weekday_Fri="9"
        )
        assert saved.capacity_on(date(2027, 3, 12)) == {"outreach": 30, "investigate": 9}
        assert decisions(night()) == {"a1": "over_capacity"}
        assert save(supervisor, saved).outreach_by_weekday == {"Wed": 0}
        assert save(supervisor, saved, outreach_by_weekday_Wed="").outreach_by_weekday == {}

    @pytest.mark.parametrize(
        ("change", "cause"),
        [
            ({"outreach_by_weekday_Mon": "-1"}, "greater than or equal to 0"),
            ({"earliest_days": "4"}, "beyond the furthest"),
            ({"latest_days": "21"}, "less than or equal to 20"),
            ({"most_attempts": "0"}, "greater than or equal to 1"),
        ],
    )
    def test_bad_settings_are_refused(self, supervisor, change, cause):
        assert cause in refusal(supervisor, team(), **change)

    def test_clinics_join_a_central_team_and_can_have_their_own_back(self, administrator):
        own, both = team(outreach_capacity=7), ids("North", "Southgate")
        assert "Give the new team a name" in submit(administrator, GROUPING, team="new").text
        submit(administrator, GROUPING, clinics=both, team="new", name="Central")
        assert (team().name, team().timezone, team("Southgate")) == (
            "Central",
            own.timezone,
            team(),
        )
        assert sorted(listed(night())) == ["p1", "p2"]

        def shown(query=""):
            teams = administrator.get(f"/admin/interventions/team/{query}").context["cl"]
            return [each.name for each in teams.result_list]

        assert (shown(), shown("?empty=yes")) == (["Central"], ["North", "Southgate"])
        submit(administrator, GROUPING, clinics=ids("North"), team="apart")
        assert (team(), team().outreach_capacity) == (own, 7)
        moves = AuditEntry.objects.filter(what="Team of North", actor="admin").order_by("pk")
        assert [m.changes["team"] for m in moves] == [["North", "Central"], ["Central", "North"]]

    def test_a_waiting_patient_follows_their_clinic_with_their_attempts(self):
        north, caller = night(), staff(clinics=("North", "Southgate"))
        item = night("Southgate").items.get()
        record_call(item, Call("no_answer"), by=caller)
        move_clinics(Clinic.objects.filter(name="Southgate"), team(), by="test")
        assert sorted(listed(north)) == sorted(listed(night())) == ["p1", "p2"]
        assert WorkItem.objects.get(patient=item.patient).attempts == 1

    def test_lists_take_no_more_queries_for_more_clinics(self, administrator):
        def queries():
            night()
            with CaptureQueriesContext(connection) as seen:
                assert {administrator.get(url).status_code for url in [*LISTS, GROUPING]} == {200}
            return len(seen)

        few = queries()
        send(*(visit(f"b{n}", clinic=f"Clinic {n}") for n in range(5)))
        assert queries() == few


class TestDefaults:
    def test_the_menu_opens_them_and_new_clinics_start_with_them(self, administrator):
        url = administrator.get("/admin/interventions/defaults/").url
        changes = {"risk_threshold": "20", "outreach_by_weekday_Fri": "0", "notice_hours": "48"}
        submit(administrator, url, is_shadow="on", **changes)
        send(visit("a3", clinic="East"))
        assert (rules("East").risk_threshold, rules("East").clinic.notice_hours) == (0.2, 48)
        assert (team("East").outreach_by_weekday, team("East").is_shadow) == ({"Fri": 0}, True)
        assert (team().is_shadow, rules().clinic.notice_hours) == (False, 24)

    def test_a_clinic_added_by_hand_keeps_the_notice_period_typed(self, administrator):
        save(administrator, Defaults.current(), notice_hours="48")
        url = "/admin/scheduling/clinic/add/"
        assert values_on(administrator, url)["notice_hours"] == ["48"]
        submit(administrator, url, name="East", notice_hours="24")
        assert (rules("East").clinic.notice_hours, rules("East").clinic.weekdays) == (24, "12345")

    def test_a_change_reaches_only_those_that_had_the_old_value(self, administrator):
        team("Southgate", outreach_capacity=12)
        rules(risk_threshold=0.1)
        changes = {"outreach_capacity": "40", "risk_threshold": "25", "notice_hours": "48"}
        save(administrator, Defaults.current(), spread="following", **changes)
        assert (team().outreach_capacity, team("Southgate").outreach_capacity) == (40, 12)
        assert (rules().risk_threshold, rules("Southgate").risk_threshold) == (0.25, 0)
        entries = AuditEntry.objects.filter(actor="admin", what__endswith="following the defaults")
        assert [entry.changes for entry in entries.order_by("pk")] == [
            {"outreach_capacity": ["30", "40"]},
            {"risk_threshold": ["10", "25"]},
            *[{"notice_hours": ["24", "48"]}] * 2,
        ]

    def test_a_team_that_a_new_value_contradicts_is_left_alone_and_named(self, administrator):
        team("Southgate", latest_days=1)
        save(administrator, Defaults.current(), spread="following", earliest_days="2")
        assert (team().earliest_days, team("Southgate").earliest_days) == (2, 1)
        assert "Southgate was left as it was" in administrator.get(LISTS[0]).text

    def test_their_voicemail_names_no_clinic(self, administrator):
        assert "southgate" in refusal(
            administrator, Defaults.current(), voicemail_script="Southgate"
        )


class TestASupervisor:
    @pytest.mark.parametrize("shares_a_team", [False, True])
    def test_sees_nothing_of_another_clinic(self, supervisor, shares_a_team):
        night(), night("Southgate")
        if shares_a_team:
            move_clinics([rules().clinic], team("Southgate"), by="test")
        own = [rules(), rules().clinic, *([] if shares_a_team else [team()])]
        for url in [*LISTS, *map(page_of, own), *(page_of(row, "history") for row in own)]:
            page = supervisor.get(url)
            assert page.status_code == 200
            assert [w for w in ("Southgate", "Dr Far", "Dialysis") if w in page.text] == [], url
        assert "Dr Near" in supervisor.get(page_of(rules())).text

    def test_changes_nothing_of_another_clinic_or_a_shared_team(self, supervisor):
        rules(team=team("Southgate"))
        for row in (team(), rules("Southgate"), rules("Southgate").clinic):
            assert supervisor.post(page_of(row), {"name": "Mine"}).url == "/admin/"
        assert supervisor.post(page_of(team(), "preview")).status_code == 404
        theirs = VisitType.objects.get(code="Dialysis").pk
        assert "valid choice" in refusal(supervisor, rules(), excluded_visit_types=theirs)

    def test_cannot_widen_their_access(self, supervisor):
        other, clinic = staff("other", clinics=()), rules().clinic
        save(supervisor, rules(), team=team("Southgate").pk, clinic=ids("Southgate"))
        save(supervisor, clinic, name="Southgate", staff=other.pk, phone="020 7946 0000")
        assert (clinic.name, clinic.phone, other.clinics.count()) == ("North", "020 7946 0000", 0)
        assert ClinicRules.objects.get(clinic=clinic).team == Team.objects.get(name="North")
        for url in (GROUPING, page_of(clinic, "merge"), "/admin/interventions/defaults/"):
            assert supervisor.get(url).status_code == supervisor.post(url).status_code == 403

    def test_closes_their_clinic_for_a_day(self, supervisor):
        days = {f"closures-0-{end}_day": "2027-03-10" for end in ("first", "last")}
        save(supervisor, rules().clinic, **days, **{"closures-TOTAL_FORMS": 1})
        assert night().list_day == date(2027, 3, 11)
        shown = values_on(supervisor, page_of(rules().clinic))
        assert shown["closures-0-last_day"] == ["2027-03-10"]
