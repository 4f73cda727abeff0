from datetime import timedelta

import numpy as np
import pytest
from django.db.models import Avg, Max
from django.urls import reverse
from scipy.stats import norm

from interventions.models import Pilot
from interventions.pilots.power import Plan
from interventions.pilots.volume import volume_of
from interventions.roles import ADMINISTRATOR, SUPERVISOR
from interventions.teams import form_team, separate_clinics
from risk.models import Score
from scheduling.models import AuditEntry, Clinic
from tests.clinic import TODAY, night, send, staff, team, visit
from tests.piloting import book, draft, running

APPROVAL = {"given_by": "Research office", "given_on": "2027-03-01", "reference": "R-17"}


def url(page, *args):
    return reverse(f"admin:interventions_pilot_{page}", args=args)


def design(**changes):
    usual = {"name": "Spring", "design": "calls", "teams": team().pk, "one_control_in": 2}
    days = {"weekday": 0, "earliest_days": 7, "latest_days": 14, "last_day": "2027-06-01"}
    return usual | days | changes


@pytest.fixture
def admin(db, clock, client):
    book(2)
    client.force_login(staff("admin", ADMINISTRATOR))
    return client


def four_weeks_of_visits():
    """25 a week, of whom 5 miss and 5 cancel in good time. Ten of the patients come every week."""
    fates = ["no_show", "cancelled", "attended", "attended", "attended"] * 5
    send(
        *(
            visit(f"{week}-{n}", f"q{n}" if n < 10 else f"q{week}-{n}", f"{day} 10:00", fate)
            for week in range(1, 5)
            for day in [TODAY - timedelta(weeks=week)]
            for n, fate in enumerate(fates)
        )
    )


@pytest.mark.parametrize(("called", "per_arm"), [(0.15, 250), (0.195, 897)])
def test_sizes_agree_with_the_published_ones(called, per_arm):
    plan = Plan(0.25, called, 2, patients_a_week=100, weeks=4)
    assert plan.controls_needed == plan.called_needed == per_arm
    assert plan.weeks_needed == -(-2 * per_arm // 100)
    assert plan.is_too_small


@pytest.mark.parametrize("one_in", [2, 10])
def test_a_pilot_of_the_planned_size_finds_the_effect_four_times_in_five(one_in):
    plan, random = Plan(0.25, 0.15, one_in, 1, 1), np.random.default_rng(1)
    sizes = np.array([[plan.controls_needed], [plan.called_needed]])
    misses = random.binomial(sizes, [[0.25], [0.15]], (2, 20_000))
    pooled = misses.sum(axis=0) / sizes.sum()
    error = np.sqrt(pooled * (1 - pooled) * (1 / sizes).sum())
    found = np.subtract(*(misses / sizes)) / error > norm.ppf(0.975)
    assert found.mean() == pytest.approx(0.8, abs=0.015)
    full = Plan(0.25, 0.15, one_in, plan.needed, 1)
    assert not full.is_too_small
    assert (full.power, full.detectable_rate) == pytest.approx((0.8, 0.15), abs=0.003)


def test_a_handful_of_patients_can_show_nothing():
    assert Plan(0.1, 0.05, 2, 5, 2).detectable_rate is None
    assert Plan(0.1, 0.05, 2, 5, 0).power == 0


def test_a_teams_volume_counts_each_patient_once_and_keeps_cancellations_in_the_rate(db, clock):
    four_weeks_of_visits()
    volume = volume_of([team()], 2, 7)
    assert (volume.patients_a_week, volume.miss_rate) == pytest.approx((70 / 4, 0.2))
    assert not volume.is_from_scores
    assert volume_of([team(outreach_capacity=1)], 2, 7).patients_a_week <= 10


def test_with_past_scores_the_rate_is_that_of_the_riskiest(db, clock):
    four_weeks_of_visits()
    team(outreach_capacity=1)
    for weeks in (1, 2):
        night(day=TODAY - timedelta(weeks=weeks, days=1))
    volume = volume_of([team()], 2, 7)
    assert volume.is_from_scores
    risks = Score.objects.aggregate(Avg("risk"), Max("risk"))
    # A fifth of the visits are cancelled in good time.
    assert risks["risk__avg"] < volume.miss_rate / 0.8 <= risks["risk__max"]


def test_the_planner_says_plainly_when_a_pilot_is_too_small(admin):
    asked = {"one_control_in": 2, "weeks": 4, "patients_a_week": 60, "uncalled_rate": 25}
    page = admin.get(url("planner"), asked | {"called_rate": 15}).text
    assert "This pilot is too small." in page
    assert "takes 500, or 9 weeks" in page
    assert "large enough" in admin.get(url("planner"), asked | {"weeks": 9}).text
    assert "must be below" in admin.get(url("planner"), asked | {"called_rate": 25}).text
    assert "no recent figures" in admin.get(url("planner")).text


@pytest.mark.parametrize("rates", [(0, ""), (100, 0), (99, 0), (99, 98.999), ("nan", 1), (0.1, 0)])
def test_the_planner_takes_extreme_rates(admin, rates):
    asked = dict(zip(("uncalled_rate", "called_rate"), rates, strict=True))
    asked |= {"one_control_in": 20, "weeks": 156, "patients_a_week": 1}
    assert admin.get(url("planner"), asked).status_code == 200


def test_a_pilot_is_set_up_warned_about_and_started_only_with_an_approval(admin):
    four_weeks_of_visits()
    assert "too small" in admin.post(url("add"), design(), follow=True).text
    pilot = Pilot.objects.get()
    assert pilot.seed not in admin.get(url("change", pilot.pk)).text
    admin.post(url("start", pilot.pk), APPROVAL | {"reference": " "})
    admin.post(url("start", pilot.pk), APPROVAL | {"given_on": "2027-03-11"})
    assert Pilot.objects.get().state == "draft"
    page = admin.post(url("start", pilot.pk), APPROVAL, follow=True).text
    assert "Research office, 1 March 2027, R-17" in page
    assert Pilot.objects.get().state == "enrolling"
    assert AuditEntry.objects.filter(actor="admin", what__contains="approval R-17").exists()


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"latest_days": 10}, "at least 7 days"),
        ({"earliest_days": "", "latest_days": ""}, "at least 7 days"),
        ({"weekday": "", "earliest_days": ""}, "or neither"),
        ({"weekday": "", "earliest_days": 15}, "in that order"),
        ({"last_day": "2027-03-09"}, "has passed"),
    ],
)
def test_a_design_that_cannot_work_is_refused(admin, changes, complaint):
    assert complaint in admin.post(url("add"), design(**changes)).text
    assert not Pilot.objects.exists()


def test_once_started_only_the_name_and_costs_can_change_and_it_cannot_be_deleted(admin):
    pilot, unstarted = running(), draft(name="Idea")
    admin.post(url("change", pilot.pk), design(name="Autumn", one_control_in=10, miss_cost=160))
    for each in (pilot, unstarted):
        admin.post(url("delete", each.pk), {"post": "yes"})
    pilot = Pilot.objects.get()
    assert (pilot.name, pilot.miss_cost, pilot.one_control_in) == ("Autumn", 160, 2)


def test_stopping_takes_a_reason(admin):
    pilot = running()
    night()
    admin.post(url("stop", pilot.pk), {"at_once": "close"})
    assert Pilot.objects.get().state == "enrolling"
    admin.post(url("stop", pilot.pk), {"at_once": "close", "reason": "Short of callers"})
    assert Pilot.objects.get().state == "following"
    admin.post(url("stop", pilot.pk), {"at_once": "end", "reason": "Winter"})
    assert Pilot.objects.get().state == "ended"
    assert (
        "not enrolling" in admin.post(url("stop", pilot.pk), {"at_once": "end", "reason": "x"}).text
    )


def test_a_pilot_is_seen_only_by_those_who_see_all_its_teams(admin, client):
    send(visit("s", "other", clinic="South"))
    draft(name="Ours"), draft("North", "South", name="Shared")
    client.force_login(staff("supervisor", SUPERVISOR))
    page = client.get(url("changelist")).text
    assert ("Ours" in page, "Shared" in page) == (True, False)


def test_a_clinic_that_leaves_the_team_still_guards_its_patients_results(admin):
    send(visit("s", "other", "2027-03-18 10:00", clinic="South"))
    team("South")
    form_team("Central", list(Clinic.objects.all()), by="test")
    running()
    night()
    separate_clinics(Clinic.objects.filter(name="South"), by="test")
    assert not Pilot.objects.visible_to(staff("north", SUPERVISOR)).exists()
    assert Pilot.objects.visible_to(staff("both", SUPERVISOR, ["North", "South"])).exists()
