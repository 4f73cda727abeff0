"""Builds pilots through the product's own functions."""

from datetime import timedelta

from interventions.models import Participant, Pilot
from interventions.pilots.lifecycle import Approval, start_pilot
from tests.clinic import TODAY, past_visits, send, team, visit

APPROVAL = Approval("Research office", TODAY - timedelta(days=7), "R-17")
DAILY = {"weekday": None, "earliest_days": None, "latest_days": None}


def draft(*clinics, **design):
    """Unless told otherwise, it enrols each Wednesday, as TODAY is, 7 to 14 days ahead."""
    usual = {"name": "Spring", "weekday": TODAY.weekday(), "last_day": TODAY + timedelta(days=60)}
    pilot = Pilot.objects.create(**usual | {"seed": "tests"} | design)
    pilot.teams.set(team(clinic) for clinic in clinics or ["North"])
    return pilot


def running(*clinics, **design):
    pilot = draft(*clinics, **design)
    start_pilot(pilot, APPROVAL, by="test")
    return pilot


def book(count, start="2027-03-18 10:00", prefix="", **more):
    """Visits a0, a1... of patients p0, p1..., who each missed their last one."""
    people = [f"{prefix}p{n}" for n in range(count)]
    past = [row for who in people for row in past_visits(who, "attended", "no_show", **more)]
    send(*past, *(visit(f"{prefix}a{n}", who, start, **more) for n, who in enumerate(people)))


def arms(pilot):
    return dict(pilot.participants.values_list("patient__external_id", "arm"))


def in_arm(pilot, arm):
    return sorted(who for who, theirs in arms(pilot).items() if theirs == Participant.Arm(arm))
