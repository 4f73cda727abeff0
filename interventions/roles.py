"""The groups that staff are put in."""

from typing import Any

from django.apps import apps
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission

CALLER, ADMINISTRATOR = "Caller", "Administrator"
APPS = ("scheduling", "risk", "interventions")


def _may(actions: str, *models: str) -> list[str]:
    return [f"{action}_{model}" for action in actions.split() for model in models]


_CALLING = _may("view change", "workitem", "appointment") + _may("view", "patient")
ROLES = {
    CALLER: _CALLING,
    ADMINISTRATOR: [
        *_CALLING,
        "see_every_clinic",
        *("add_appointment", "change_patient"),
        *_may("view add change", "source", "apikey", "clinic", "specialty", "team", "patientmerge"),
        *_may("view add change delete", "closure", "cliniccode"),
        *_may("view change", "clinicrules", "riskmodel"),
        *_may("view add", "policychoice"),
        *_may("view", "batch", "rejection", "alert", "training", "run", "decision"),
    ],
}


def create_roles(using: str, **kwargs: Any) -> None:
    for label in APPS:
        create_permissions(apps.get_app_config(label), verbosity=0, using=using)
    ours = Permission.objects.using(using).filter(content_type__app_label__in=APPS)
    for name, codenames in ROLES.items():
        group, _ = Group.objects.using(using).get_or_create(name=name)
        group.permissions.add(*ours.filter(codename__in=codenames))
