"""The admin's menu. Pages that belong together share an entry, and are tabs of each other."""

from contextlib import suppress
from typing import Any, NamedTuple

from django.contrib import admin
from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse
from django.utils.translation import gettext_lazy as _


class Entry(NamedTuple):
    icon: str
    # The models whose lists it opens.
    pages: list[str]
    # What it is called when the user may open more than one of them, if not after the first.
    title: Any = None


MENU = {
    _("Today"): [
        Entry("call", ["interventions.workitem"]),
        Entry("checklist", ["interventions.daysheet"]),
        Entry("search", ["interventions.patientsearch"]),
        Entry("task_alt", ["interventions.followup"]),
        Entry("event_repeat", ["interventions.rebooking"]),
        Entry("hourglass_top", ["interventions.waitlistentry"]),
    ],
    _("Reports"): [
        Entry("monitoring", ["interventions.dashboard"]),
        Entry("summarize", ["interventions.monthlyreport"]),
        Entry(
            "event_seat",
            ["interventions.expectedattendance", "interventions.diarywhatif"],
            _("Planning"),
        ),
        Entry(
            "science",
            ["interventions.pilot", "interventions.cutoffestimate", "interventions.benefitmodel"],
            _("Pilots"),
        ),
    ],
    _("Records"): [
        Entry("event", ["scheduling.appointment"]),
        Entry("person", ["scheduling.patient", "scheduling.patientmerge"]),
        Entry("sms", ["interventions.message", "interventions.reply"], _("Messages")),
        Entry("policy", ["scheduling.auditentry"]),
        Entry(
            "shield_person",
            ["privacy.governance", "privacy.retention", "privacy.erasure"],
            _("Privacy"),
        ),
    ],
    _("Set-up"): [
        Entry("flag", ["interventions.gettingstarted"]),
        Entry(
            "local_hospital",
            ["scheduling.clinic", "interventions.team", "interventions.clinicrules"],
            _("Clinics and teams"),
        ),
        Entry(
            "schedule_send",
            [
                "interventions.channel",
                "interventions.reminderrules",
                "interventions.messagetemplate",
            ],
            _("Reminders"),
        ),
        Entry("settings", ["interventions.defaults"]),
        Entry("badge", ["auth.user"]),
    ],
    _("Data and scoring"): [
        Entry(
            "upload_file",
            [
                "scheduling.batch",
                "scheduling.heldrow",
                "scheduling.disappearance",
                "scheduling.rejection",
                "scheduling.importprofile",
            ],
        ),
        Entry(
            "database",
            [
                "scheduling.source",
                "scheduling.apikey",
                "interventions.webhookendpoint",
                "interventions.webhookdelivery",
            ],
            _("Connections"),
        ),
        Entry("bedtime", ["interventions.run", "interventions.decision"]),
        Entry("insights", ["risk.riskmodel", "risk.training", "risk.policychoice"]),
        Entry("monitor_heart", ["risk.alert"]),
    ],
}
# Any other page is named after its model.
NAMES = {
    "auth.user": _("Staff"),
    "interventions.message": _("Outbox"),
    "interventions.messagetemplate": _("Wording"),
    "interventions.webhookdelivery": _("Webhook log"),
}


def page_name(usual: str, link: str) -> Any:
    """So that a page's header and title call it what the menu does."""
    for label, name in NAMES.items():
        with suppress(NoReverseMatch):  # A project may have a user model of its own.
            if link == reverse(f"admin:{label.replace('.', '_')}_changelist"):
                return name
    return usual


def menu(request: HttpRequest) -> list[dict[str, Any]]:
    """Only the pages that this user may open, and no heading without any."""
    allowed = {
        label: {"title": NAMES.get(label, page["name"]), "link": page["admin_url"]}
        for app in admin.site.get_app_list(request)
        for page in app["models"]
        if page["perms"]["view"]
        for label in [page["model"]._meta.label_lower]
    }
    groups = []
    for heading, entries in MENU.items():
        items = [
            _item(entry, pages, request.path)
            for entry in entries
            if (pages := [allowed[label] for label in entry.pages if label in allowed])
        ]
        if items:
            groups.append({"title": heading, "items": items})
    return groups


def _item(entry: Entry, pages: list[dict[str, Any]], path: str) -> dict[str, Any]:
    links, is_shared = [page["link"] for page in pages], len(pages) > 1
    return {
        "title": (is_shared and entry.title) or pages[0]["title"],
        "icon": entry.icon,
        "link": links[0],
        "active": path.startswith(tuple(links)),
        # A record's own page has a trail back to its list instead.
        "tabs": pages if is_shared and path in links else [],
    }
