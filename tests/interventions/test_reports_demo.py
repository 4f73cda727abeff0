"""The demo's past, at a small size and with no trained model."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db.models import F
from django.utils import timezone

from interventions.demo import nights, system
from interventions.models import FollowUp, Intervention, Team, WorkItem
from interventions.nightly import run_night
from interventions.roles import ROLES, create_roles
from interventions.worklists import entries_of


@pytest.mark.django_db
def test_the_demo_has_a_past_and_leaves_todays_list_untouched(client, clock, monkeypatch):
    monkeypatch.setattr(system, "APPOINTMENTS", 5000)
    monkeypatch.setattr(nights, "NIGHTS", 6)
    create_roles("default")
    logins = system.set_up(by="test")
    nights.live_past_nights()

    assert {role for role, _, _ in logins} == set(ROLES)
    assert all(User.objects.get(username=name).check_password(word) for _, name, word in logins)
    assert not User.objects.filter(is_superuser=True).exists()
    central = Team.objects.visible_to(User.objects.get(username="caller")).get()
    run = run_night(central, central.today(), by="test")
    entries = entries_of(run)
    assert entries
    assert all(entry.is_ready and not entry.item.attempts for entry in entries)
    assert run.nights_missed == 0

    calls = Intervention.objects.all()
    assert not calls.filter(made_at__gt=timezone.now() - timedelta(hours=6)).exists()
    assert not calls.filter(answers__appointment__start__lt=F("made_at")).exists()
    assert FollowUp.objects.exists()
    assert WorkItem.objects.filter(state="expired").exists()
    client.force_login(User.objects.get(username="analyst"))
    dashboard = client.get("/admin/interventions/dashboard/").context
    assert dashboard["calls"].made + dashboard["calls"].inbound == calls.count() > 20
    assert dashboard["total"].unknown > 0
    report = client.get("/admin/interventions/monthlyreport/").context["report"]
    assert report.last_year.visits > report.now.visits / 2 > 0
