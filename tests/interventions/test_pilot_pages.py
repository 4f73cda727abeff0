"""What the pages around a pilot tell the people who run it."""

import pytest
from django.urls import reverse

from interventions.models import Pilot
from interventions.roles import ADMINISTRATOR
from tests.clinic import night, staff, team
from tests.interventions.test_pilot_set_up import design, four_weeks_of_visits, url
from tests.piloting import book, draft, running


@pytest.fixture
def admin(db, clock, client):
    book(4)
    client.force_login(staff("admin", ADMINISTRATOR))
    return client


def test_the_worklist_covers_a_pilots_visits_and_says_why_they_are_there(admin, clock):
    worklist = reverse("admin:interventions_workitem_changelist")
    usual = night()
    assert "A pilot chose" not in admin.get(worklist).text
    running()
    clock.move_to("2027-03-11 06:00")
    run = night()
    admin.force_login(staff("another", ADMINISTRATOR))
    page = admin.get(worklist).text
    assert usual.last_day.day < run.last_day.day < 18
    assert "to Thu 18 Mar 2027." in page
    assert "A pilot chose" in page


def test_the_planner_names_the_size_it_sets_up_and_what_a_modest_effect_would_do(admin):
    asked = {"one_control_in": 2, "weeks": 10, "patients_a_week": 60}
    page = admin.get(url("planner"), asked | {"uncalled_rate": 25, "called_rate": 15}).text
    assert "Set up a pilot of 500 patients" in page
    assert "planned_patients=500" in page
    assert "If misses fall only to 19.5%, the chance is 37%." in page


def test_a_draft_that_is_too_small_is_told_what_holds_it_back(admin):
    four_weeks_of_visits()
    capped, short = draft(planned_patients=40), draft(name="Short")
    assert "Raise the number of patients" in admin.get(url("change", capped.pk)).text
    assert "Add teams or weeks" in admin.get(url("change", short.pk)).text


def test_a_hold_out_cannot_leave_half_uncalled(admin):
    assert "only a few uncalled" in admin.post(url("add"), design(design="hold_out")).text
    admin.post(url("add"), design(design="hold_out", one_control_in=10))
    assert Pilot.objects.get().one_control_in == 10


def test_deleting_a_draft_is_asked_in_plain_words(admin):
    page = admin.get(url("delete", draft().pk)).text
    assert "Delete Spring?" in page
    assert "Pilot_teams" not in page


def test_a_report_has_no_empty_tables_before_the_first_visit(admin):
    team(outreach_capacity=2)
    pilot = running()
    night()
    page = admin.get(reverse("admin:pilot_report", args=[pilot.pk])).text
    assert "Participant flow" in page
    assert "0 of 0" not in page
