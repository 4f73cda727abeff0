from datetime import date, timedelta

import pytest

from interventions.calls import Call, record_call
from interventions.models import Decision, Run
from interventions.roles import ADMINISTRATOR, SUPERVISOR
from interventions.setup.jobs import replay_recent_days, train_model
from interventions.setup.preview import preview
from interventions.teams import form_team
from risk.models import RiskModel, Score
from scheduling.models import Clinic, EngagementEvent
from tests.admin_forms import page_of, values_on
from tests.clinic import appointment, load_simulated, night, rules, send, staff, team, visit

pytestmark = pytest.mark.usefixtures("db", "clock")
# Each day from Thursday 11 March has four visits with these risks. The first two are missed.
RISKS = (0.6, 0.3, 0.2, 0.05)
DAYS = [date(2027, 3, day) for day in (11, 12, 15)]


def diary(clinic, status=lambda n: "booked"):
    return [
        visit(name, name, f"{day} 10:00", status(n), clinic=clinic)
        for day in DAYS
        for n in range(len(RISKS))
        for name in [f"{clinic}-{day}-{n}"]
    ]


@pytest.fixture
def past_nights(db, clock):
    """Shadow lists for Wednesday, Thursday and Friday, one working day ahead."""
    send(*diary("North"), *diary("South"))
    for day in ("10", "11", "12"):
        clock.move_to(f"2027-03-{day} 06:00")
        for clinic in ("North", "South"):
            team(clinic, is_shadow=True, latest_days=1)
            night(clinic)
    for n, risk in enumerate(RISKS):
        Score.objects.filter(appointment__external_id__endswith=f"-{n}").update(risk=risk)
    clock.move_to("2027-03-16 06:00")
    for clinic in ("North", "South"):
        send(*diary(clinic, lambda n: "no_show" if n < 2 else "attended"))


def previewed(client, row, **changes):
    return client.post(page_of(row, "preview"), values_on(client, page_of(row)) | changes)


def figures(tally):
    return tally.calls, tally.left_over, tally.caught, tally.misses


@pytest.mark.usefixtures("past_nights")
class TestWithPastScores:
    def test_a_threshold_is_previewed_beside_the_saved_one_and_not_saved(self, client):
        client.force_login(staff(role=SUPERVISOR))
        page = previewed(client, rules(), risk_threshold="50")
        shown = page.context["preview"]
        assert (figures(shown.saved), figures(shown.edited)) == ((3, 0, 6, 6), (1, 0, 3, 6))
        assert (shown.edited.share_missed, rules().risk_threshold) == (1, 0.1)
        assert "North-2027" not in page.text
        assert "really listed" not in page.text

    def test_so_is_capacity_by_weekday(self, client):
        client.force_login(staff(role=SUPERVISOR))
        page = previewed(client, team(), outreach_capacity="2", outreach_by_weekday_Fri="0")
        assert figures(page.context["preview"].edited) == (1, 2, 4, 6)

    def test_a_half_typed_value_shows_nothing_but_a_fault_elsewhere_is_no_matter(self, client):
        client.force_login(staff(role=SUPERVISOR))
        assert "out of range" in previewed(client, rules(), risk_threshold="").text
        assert "Calls a day" in previewed(client, rules(), call_script="{oops}").text

    def test_clinics_share_a_new_teams_capacity_but_each_is_counted_alone(self):
        form_team("Central", list(Clinic.objects.all()), by="test")
        assert figures(preview(team(outreach_capacity=4)).saved) == (4, 2, 12, 12)
        assert figures(preview(rules()).saved) == (2, 1, 6, 6)


def test_a_patient_is_one_call_however_many_nights_and_visits(clock):
    send(
        visit("a1", "p1", "2027-03-15 10:00"),
        visit("a2", "p1", "2027-03-16 10:00"),
        visit("a3", "p2", "2027-03-16 10:00"),
        visit("a4", "p3", "2027-03-16 10:00", deceased=True),
    )
    rules(risk_threshold=0)
    for day in ("10", "11", "12"):
        clock.move_to(f"2027-03-{day} 06:00")
        night()
    # After the first night, only p2 is new, on one of two days.
    assert preview(team()).saved.calls == 0.5
    assert preview(team(cooldown_days=0)).saved.calls == 1


def test_a_visit_confirmed_by_a_real_call_is_open_to_other_settings(clock, client):
    send(visit(start="2027-03-15 10:00"))
    rules(risk_threshold=0)
    call = Call("reached", {appointment(): "confirmed"})
    record_call(night().items.get(), call, by=staff())
    clock.advance(days=1)
    night()
    client.force_login(staff("super", SUPERVISOR))
    page = previewed(client, team(), outreach_by_weekday_Wed="0")
    assert [tally.calls for tally in page.context["preview"].both] == [0, 1]
    assert "really listed" in page.text


def test_with_no_scores_only_an_administrator_is_offered_a_replay(client):
    send(visit())
    client.force_login(staff("super", SUPERVISOR))
    assert "An administrator can replay" in previewed(client, rules()).text
    assert previewed(client, rules(), replay="yes").status_code == 403
    client.force_login(staff("admin", ADMINISTRATOR))
    page = previewed(client, rules()).text
    assert "no past scores" in page
    assert "Replay recent days" in page
    replay_recent_days.run_here(by="admin", team_id=team().pk)
    assert "no past visits to replay" in previewed(client, rules()).text


def test_a_replay_uses_a_model_that_has_not_seen_its_days_and_lists_nobody(monkeypatch):
    monkeypatch.setattr("interventions.setup.jobs.REPLAY_DAYS", 7)
    load_simulated(3000, 1)
    train_model.run_here(by="admin")
    live, serving = RiskModel.objects.get(), team(Clinic.objects.get().name)
    replay_recent_days.run_here(by="admin", team_id=serving.pk)

    shown = preview(serving)
    assert (shown.days, shown.lacked_a_model, shown.had_real_lists) == (5, False, False)
    assert {run.model.last_day < shown.first_day for run in Run.objects.all()} == {True}
    assert RiskModel.objects.in_use_at(live.trained_at + timedelta(hours=1)) == live
    assert not EngagementEvent.objects.filter(kind="listed").exists()
    assert 0 < shown.saved.called_about <= Decision.objects.count()
