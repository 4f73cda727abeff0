"""The groups that staff are put in. Which clinics they see is set apart from their role."""

from typing import Any

from django.apps import apps
from django.conf import settings
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission
from django.utils.translation import gettext_lazy as _

CALLER, FRONT_DESK, SUPERVISOR = "Caller", "Front desk", "Supervisor"
ANALYST, ADMINISTRATOR = "Analyst", "Administrator"
DUTIES = {
    CALLER: _("works the call list, finds patients and closes follow-ups"),
    FRONT_DESK: _("marks the day sheet, finds patients and rebooks"),
    SUPERVISOR: _("does both, reads reports and changes their clinics' settings"),
    ANALYST: _("reads reports and the model's evidence, and sees no patient"),
    ADMINISTRATOR: _("does everything, in every clinic"),
}
APPS = ("scheduling", "risk", "interventions")
# Whose permissions each optional part brings. On Django's own page for users, which `accounts`
# replaces, an administrator could become a superuser.
WITH_PART = {"accounts": "auth", "privacy": "privacy"}


def _may(actions: str, *models: str) -> set[str]:
    return {f"{action}_{model}" for action in actions.split() for model in models}


_WITH_PATIENTS = (
    _may("view", "patientsearch", "rebooking")
    | _may("view change", "followup")
    | _may("view add change", "waitlistentry")
    | _may("add", "intervention", "listchange")
)
_CALLER = _WITH_PATIENTS | _may("view change", "workitem")
_FRONT_DESK = _WITH_PATIENTS | _may("view", "daysheet") | _may("view change", "appointment")
_REPORTS = _may("view", "dashboard", "monthlyreport", "expectedattendance", "diarywhatif")
_REPORTS |= _may("view", "pilot", "cutoffestimate")
_ANALYST = _REPORTS | _may("view", "riskmodel", "training", "alert", "policychoice", "run")
_ANALYST |= _may("view", "benefitmodel")
_SUPERVISOR = (
    _CALLER
    | _FRONT_DESK
    | _REPORTS
    | _may("view change", "patient", "team", "clinicrules", "clinic")
    | _may("view add change delete", "closure")
    | _may("view", "run")
    | _may("add", "appointment")
    | _may("view", "message", "reply")
    | _may("view change", "reminderrules")
    | _may("view change", "disappearance")
)
_ADMINISTRATOR = (
    _SUPERVISOR
    | _ANALYST
    | {"see_every_clinic"}
    | _may("view add change", "user")
    | _may("view add change", "source", "apikey", "clinic", "specialty", "team", "patientmerge")
    | _may("view add change delete", "cliniccode")
    | _may("view add change", "importprofile")
    | _may("view add change", "webhookendpoint")
    | _may("view", "webhookdelivery")
    | _may("view change", "channel", "reply")
    | _may("view add change delete", "messagetemplate")
    | _may("add change", "pilot", "benefitmodel")
    | _may("view", "governance")
    | _may("view change", "retention")
    | _may("view add change", "erasure")
    | _may("undo", "batch")
    | _may("view change", "heldrow")
    | _may("view add change", "watchedfolder")
    | _may("view change", "defaults", "riskmodel")
    | _may("view add", "policychoice", "batch", "training", "run")
    | _may("view", "gettingstarted", "rejection", "decision", "auditentry")
)
ROLES = {
    CALLER: _CALLER,
    FRONT_DESK: _FRONT_DESK,
    SUPERVISOR: _SUPERVISOR,
    ANALYST: _ANALYST,
    ADMINISTRATOR: _ADMINISTRATOR,
}


def create_roles(using: str, **kwargs: Any) -> None:
    labels = [*APPS, *(app for part, app in WITH_PART.items() if part in settings.SHOWUP_PARTS)]
    for label in labels:
        create_permissions(apps.get_app_config(label), verbosity=0, using=using)
    ours = Permission.objects.using(using).filter(content_type__app_label__in=labels)
    for name, codenames in ROLES.items():
        group = Group.objects.using(using).get_or_create(name=name)[0]
        the_projects_own = group.permissions.exclude(content_type__app_label__in=labels)
        group.permissions.set([*ours.filter(codename__in=codenames), *the_projects_own])
