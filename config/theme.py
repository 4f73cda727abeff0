"""The admin's look and its menu."""

from typing import Any

from django.http import HttpRequest
from django.templatetags.static import static
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

TEAL = "f0fdfa ccfbf1 99f6e4 5eead4 2dd4bf 14b8a6 0f766e 115e59 134e4a 0f3f3c 042f2e"
SHADES = (50, 100, 200, 300, 400, 500, 600, 700, 800, 900, 950)
MENU = [
    (
        _("Today"),
        [
            (_("Worklist"), "call", "interventions.workitem"),
            (_("Day sheet"), "checklist", "interventions.daysheet"),
            (_("Find a patient"), "search", "interventions.patientsearch"),
            (_("Follow-ups"), "task_alt", "interventions.followup"),
            (_("To rebook"), "event_repeat", "interventions.rebooking"),
            (_("Waitlist"), "hourglass_top", "interventions.waitlistentry"),
        ],
    ),
    (
        _("Reports"),
        [
            (_("Dashboard"), "monitoring", "interventions.dashboard"),
            (_("Monthly report"), "summarize", "interventions.monthlyreport"),
            (_("Expected attendance"), "event_seat", "interventions.expectedattendance"),
            (_("Diary what-if"), "science", "interventions.diarywhatif"),
        ],
    ),
    (
        _("Messages"),
        [
            (_("Outbox"), "sms", "interventions.message"),
            (_("Replies"), "reply", "interventions.reply"),
            (_("Reminder schedules"), "schedule_send", "interventions.reminderrules"),
            (_("Wording"), "translate", "interventions.messagetemplate"),
            (_("Channels"), "cell_tower", "interventions.channel"),
        ],
    ),
    (
        _("Set-up"),
        [
            (_("Getting started"), "flag", "interventions.gettingstarted"),
            (_("Clinics"), "local_hospital", "scheduling.clinic"),
            (_("Teams"), "groups", "interventions.team"),
            (_("Calling rules"), "tune", "interventions.clinicrules"),
            (_("Defaults"), "settings", "interventions.defaults"),
            (_("Label policy"), "rule", "risk.policychoice"),
            (_("Staff"), "badge", "auth.user"),
            (_("Audit log"), "policy", "scheduling.auditentry"),
        ],
    ),
    (
        _("Data"),
        [
            (_("Appointments"), "event", "scheduling.appointment"),
            (_("Patients"), "person", "scheduling.patient"),
            (_("Sources"), "database", "scheduling.source"),
            (_("API keys"), "key", "scheduling.apikey"),
            (_("Webhooks"), "webhook", "interventions.webhookendpoint"),
            (_("Webhook log"), "outbox", "interventions.webhookdelivery"),
            (_("Imports"), "upload_file", "scheduling.batch"),
            (_("Held rows"), "pending_actions", "scheduling.heldrow"),
            (_("Vanished bookings"), "event_busy", "scheduling.disappearance"),
            (_("Rejected rows"), "report", "scheduling.rejection"),
            (_("Import profiles"), "conversion_path", "scheduling.importprofile"),
            (_("Patient merges"), "merge", "scheduling.patientmerge"),
        ],
    ),
    (
        _("Scoring"),
        [
            (_("Nightly runs"), "bedtime", "interventions.run"),
            (_("Decisions"), "alt_route", "interventions.decision"),
            (_("Monitoring"), "monitor_heart", "risk.alert"),
            (_("Models"), "insights", "risk.riskmodel"),
            (_("Trainings"), "history", "risk.training"),
        ],
    ),
]


def menu(request: HttpRequest) -> list[dict[str, Any]]:
    """Only the pages that this user may open, and no heading without any."""
    from django.contrib import admin  # The settings import this module.

    links = {
        page["model"]._meta.label_lower: page["admin_url"]
        for app in admin.site.get_app_list(request)
        for page in app["models"]
        if page["perms"]["view"]
    }
    groups = []
    for heading, pages in MENU:
        items = [
            {"title": title, "icon": icon, "link": links[label]}
            for title, icon, label in pages
            if label in links
        ]
        if items:
            groups.append({"title": heading, "items": items})
    return groups


UNFOLD = {
    "SITE_TITLE": "Showup",
    "SITE_HEADER": "Showup",
    "SITE_SYMBOL": "event_available",
    "SITE_URL": None,
    "SITE_FAVICONS": [{"rel": "icon", "href": lambda request: static("showup/icon.svg")}],
    "STYLES": [
        lambda request: static("showup/admin.css"),
        lambda request: static("showup/accounts.css"),
    ],
    "LOGIN": {"form": "accounts.forms.LoginForm"},
    "ACCOUNT": {
        "navigation": [
            {"title": _("Change password"), "link": lambda request: reverse("change_password")},
            {"title": _("Two-factor"), "link": lambda request: reverse("two_factor")},
        ]
    },
    "COLORS": {"primary": {str(n): f"#{c}" for n, c in zip(SHADES, TEAL.split(), strict=True)}},
    "SIDEBAR": {"navigation": menu},
}
