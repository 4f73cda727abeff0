"""Who may use each route. A route with no row fails."""

import re
from typing import NamedTuple

import pytest
from django.apps import apps
from django.contrib import admin
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse
from django.utils import timezone

from accounts import two_factor
from interventions import roles
from interventions.calls import Call, record_call
from interventions.claims import claim
from interventions.messages.outbox import queue_message
from interventions.models import FreedSlot, WorkItem
from interventions.teams import move_clinics
from interventions.waitlist import offers
from scheduling.api_keys import issue_key
from scheduling.models import AuditEntry, Clinic, Source
from tests.carriers import channel
from tests.clinic import (
    TODAY,
    appointment,
    command,
    past_visits,
    patient,
    rolled_back,
    send,
    staff,
    team,
    visit,
)
from tests.piloting import running

ROLES = {
    "caller": roles.CALLER,
    "desk": roles.FRONT_DESK,
    "supervisor": roles.SUPERVISOR,
    "analyst": roles.ANALYST,
    "admin": roles.ADMINISTRATOR,
}
NOBODY, ADMIN, MANAGERS = "", "admin", "supervisor admin"
CALLERS, DESK, READERS = f"caller {MANAGERS}", f"desk {MANAGERS}", f"analyst {MANAGERS}"
WITH_PATIENTS, STAFF = f"caller desk {MANAGERS}", " ".join(ROLES)


class Rule(NamedTuple):
    who: str
    method: str = "get"
    # The arguments of its address. A model's label stands for one of its rows.
    args: tuple = ()


def get(who, *args):
    return Rule(who, "get", args)


def post(who, *args):
    return Rule(who, "post", args)


def usual(label, view, add=NOBODY, change=NOBODY, history=None):
    """The admin's five pages for a model."""
    name = f"admin:{label.replace('.', '_')}"
    return {
        f"{name}_changelist": get(view),
        f"{name}_add": get(add),
        f"{name}_change": [get(view, label), post(change, label)],
        f"{name}_history": get(view if history is None else history, label),
        f"{name}_delete": post(NOBODY, label),
    }


def own(label, **pages):
    return {f"admin:{label.replace('.', '_')}_{page}": rule for page, rule in pages.items()}


ITEM, TEAM, FOLLOW_UP = "interventions.workitem", "interventions.team", "interventions.followup"
CLINIC, PATIENT, VISIT = "scheduling.clinic", "scheduling.patient", "scheduling.appointment"
UPLOAD = "00000000-0000-0000-0000-000000000000"
WEBHOOK = "interventions.webhookendpoint"
ENTRY, PILOT = "interventions.waitlistentry", "interventions.pilot"
BENEFIT = "interventions.benefitmodel"
TABLE = {
    **own(
        ITEM,
        changelist=get(CALLERS),
        next=post(CALLERS, TEAM, "outreach"),
        sheet=[get(CALLERS, TEAM, "csv"), get(CALLERS, TEAM, "print")],
        change=[get(CALLERS, ITEM), post(CALLERS, ITEM)],
        claim=post(CALLERS, ITEM),
        release=post(CALLERS, ITEM),
        remove=post(CALLERS, ITEM),
    ),
    **own(
        "interventions.patientsearch",
        changelist=get(WITH_PATIENTS),
        change=[get(WITH_PATIENTS, PATIENT), post(WITH_PATIENTS, PATIENT)],
        list=post(WITH_PATIENTS, PATIENT),
        times=get(WITH_PATIENTS, VISIT),
        undo=post(WITH_PATIENTS, "interventions.intervention"),
    ),
    **own(
        FOLLOW_UP,
        changelist=get(WITH_PATIENTS),
        sheet=[get(WITH_PATIENTS, "csv"), get(WITH_PATIENTS, "print")],
        state=post(WITH_PATIENTS, FOLLOW_UP),
    ),
    **own(
        "interventions.rebooking",
        changelist=get(WITH_PATIENTS),
        sheet=get(WITH_PATIENTS, "csv"),
        settle=post(WITH_PATIENTS, VISIT),
    ),
    **own(
        "interventions.daysheet",
        changelist=get(DESK),
        sheet=get(DESK, CLINIC, "csv"),
        mark=post(DESK, VISIT),
    ),
    **own(
        ENTRY,
        changelist=get(WITH_PATIENTS),
        freed=get(WITH_PATIENTS),
        join=[get(WITH_PATIENTS, PATIENT), post(WITH_PATIENTS, PATIENT)],
        change=[get(WITH_PATIENTS, ENTRY), post(WITH_PATIENTS, ENTRY)],
        remove=post(WITH_PATIENTS, ENTRY),
        answer=post(WITH_PATIENTS, "interventions.offer"),
    ),
    **own("interventions.dashboard", changelist=get(READERS)),
    **own("interventions.monthlyreport", changelist=get(READERS), csv=get(READERS)),
    **own("interventions.expectedattendance", changelist=get(READERS)),
    **own("interventions.diarywhatif", changelist=get(READERS)),
    **usual(PILOT, READERS, add=ADMIN, change=ADMIN),
    **own(
        PILOT,
        planner=get(READERS),
        start=[get(ADMIN, PILOT), post(ADMIN, PILOT)],
        stop=[get(ADMIN, PILOT), post(ADMIN, PILOT)],
    ),
    **{f"admin:pilot_report{form}": get(READERS, PILOT) for form in ("", "_file", "_csv")},
    **own("interventions.cutoffestimate", changelist=get(READERS)),
    **own(
        BENEFIT,
        changelist=get(ADMIN),
        earlier=get(ADMIN, BENEFIT),
        fit=post(ADMIN),
        switch_on=post(ADMIN, TEAM, BENEFIT),
        switch_back=post(ADMIN, TEAM),
    ),
    **own("privacy.governance", changelist=get(ADMIN), download=get(ADMIN)),
    **own("privacy.retention", changelist=[get(ADMIN), post(ADMIN)]),
    **own(
        "privacy.erasure",
        changelist=[get(ADMIN), post(ADMIN)],
        readmit=[get(ADMIN), post(ADMIN)],
        patient=get(ADMIN, PATIENT),
        export=post(ADMIN, PATIENT),
        erase=[get(ADMIN, PATIENT), post(ADMIN, PATIENT)],
    ),
    **own(
        "interventions.gettingstarted",
        changelist=get(ADMIN),
        train=post(ADMIN),
        run=post(ADMIN),
        **{"import": get(ADMIN)},
        **{
            f"import_{step}": [get(ADMIN, UPLOAD), post(ADMIN, UPLOAD)]
            for step in ("columns", "statuses", "preview", "dry_run", "progress")
        },
        import_discard=post(ADMIN, UPLOAD),
    ),
    **usual("scheduling.importprofile", ADMIN, add=ADMIN, change=ADMIN),
    **own("scheduling.importprofile", toml=get(ADMIN, "scheduling.importprofile")),
    **usual(CLINIC, MANAGERS, add=ADMIN, change=MANAGERS),
    **own(CLINIC, merge=get(ADMIN, CLINIC)),
    **usual(TEAM, MANAGERS, add=ADMIN, change=MANAGERS),
    **own(TEAM, preview=post(MANAGERS, TEAM)),
    **usual("interventions.clinicrules", MANAGERS, change=MANAGERS),
    **own("interventions.clinicrules", preview=post(MANAGERS, "interventions.clinicrules")),
    **usual("interventions.reminderrules", MANAGERS, change=MANAGERS),
    **usual("interventions.channel", ADMIN, change=ADMIN),
    **own("interventions.channel", test=post(ADMIN, "interventions.channel")),
    **usual("interventions.messagetemplate", ADMIN, add=ADMIN, change=ADMIN),
    **own(
        "interventions.messagetemplate",
        preview=post(ADMIN),
        delete=post(ADMIN, "interventions.messagetemplate"),
    ),
    **usual("interventions.message", MANAGERS, change=MANAGERS, history=ADMIN),
    **usual("interventions.reply", MANAGERS, history=ADMIN),
    **usual("interventions.defaults", ADMIN, change=ADMIN),
    **usual("interventions.run", READERS),
    **usual(WEBHOOK, ADMIN, add=ADMIN, change=ADMIN),
    **own(WEBHOOK, test=post(ADMIN, WEBHOOK), rotate=[get(ADMIN, WEBHOOK), post(ADMIN, WEBHOOK)]),
    **usual("interventions.webhookdelivery", ADMIN, change=ADMIN),
    **usual("interventions.decision", ADMIN),
    **usual(VISIT, DESK, add=MANAGERS, change=DESK, history=ADMIN),
    **usual(PATIENT, MANAGERS, history=ADMIN),
    **usual("scheduling.patientmerge", ADMIN, add=ADMIN, change=ADMIN),
    **usual("scheduling.specialty", ADMIN, add=ADMIN, change=ADMIN),
    **usual("scheduling.source", ADMIN, add=ADMIN, change=ADMIN),
    **usual("scheduling.apikey", ADMIN, add=ADMIN, change=ADMIN),
    **own("scheduling.apikey", rotate=get(ADMIN, "scheduling.apikey")),
    **usual("scheduling.batch", ADMIN),
    **own(
        "scheduling.batch",
        rejected=get(ADMIN, "scheduling.batch"),
        undo=[get(ADMIN, "scheduling.batch"), post(ADMIN, "scheduling.batch")],
    ),
    **own(
        "scheduling.heldrow",
        changelist=get(ADMIN),
        meanings=post(ADMIN, "scheduling.source"),
        settle=post(ADMIN),
    ),
    **usual("scheduling.disappearance", MANAGERS, history=ADMIN),
    **usual("scheduling.rejection", ADMIN),
    **own(
        "scheduling.auditentry", changelist=get(ADMIN), change=get(ADMIN, "scheduling.auditentry")
    ),
    **own("risk.policychoice", changelist=[get(f"analyst {ADMIN}"), post(ADMIN)]),
    **usual("risk.riskmodel", ADMIN, change=ADMIN),
    **usual("risk.training", ADMIN),
    **usual("risk.alert", ADMIN),
    **usual("auth.user", ADMIN, add=ADMIN, change=ADMIN),
    **own("auth.user", step=post(ADMIN, "auth.user", "password")),
    "admin:index": get(STAFF),
    "admin:search": get(STAFF),
    "admin:jsi18n": get(STAFF),
    "admin:password_change": get(STAFF),
    "admin:password_change_done": get(STAFF),
    "admin:app_list": get(STAFF, "interventions"),
    "admin:view_on_site": get(STAFF, "1", "1"),
    "admin:autocomplete": get(NOBODY),
    "change_password": get(STAFF),
    "two_factor": get(STAFF),
    "set_up_two_factor": get(STAFF),
    "enter_code": get(STAFF),
}
# What can be done to the ticked rows of a list.
ACTIONS = {
    "interventions.reply:mark_read": ADMIN,
    "interventions.webhookdelivery:resend_selected": ADMIN,
    "scheduling.patient:allow_calls": MANAGERS,
    "scheduling.patient:mark_living": MANAGERS,
    "scheduling.patientmerge:undo": ADMIN,
    "scheduling.clinic:put_in_one_team": ADMIN,
    "scheduling.disappearance:vouch_for": MANAGERS,
    "scheduling.disappearance:record_as_cancelled": MANAGERS,
    "scheduling.clinic:merge": ADMIN,
    "scheduling.apikey:revoke": ADMIN,
}
# Tested in tests/accounts.
BEFORE_LOGIN = {
    "admin:login",
    "admin:logout",
    "admin_password_reset",
    "choose_password",
    "still_here",
    "session_ran_out",
}
# These take Twilio's signature or a message's secret, as tests/interventions/messages shows.
BEFORE_LOGIN |= {"twilio_status", "twilio_reply", "unsubscribe"}
# These take a patient's link, as tests/interventions/test_self_service.py shows.
BEFORE_LOGIN |= {
    f"own:{page}" for page in ("page", "offer", "confirm", "cancel", "move", "help", "calendar")
}
# These take a partner's key and never a session. What each key may do has a table of its own.
FOR_PARTNERS = ("api/", "fhir", "hl7/")
RULES = [
    (name, rule)
    for name, rules in TABLE.items()
    for rule in (rules if isinstance(rules, list) else [rules])
]


def routes(resolver=None, prefix="", namespace=""):
    for pattern in (resolver or get_resolver()).url_patterns:
        route = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            inside = f"{pattern.namespace}:" if pattern.namespace else namespace
            yield from routes(pattern, route, inside)
        else:
            yield route, pattern.name and namespace + pattern.name


def test_every_route_has_a_row():
    ours = [(route, name) for route, name in routes() if not route.startswith(FOR_PARTNERS)]
    assert sorted({name for _, name in ours if name} ^ (TABLE.keys() | BEFORE_LOGIN)) == []
    # Those with no name only redirect.
    redirects = r"|admin/|admin/\w+/\w+/<path:object_id>/|admin/\(\?P<url>\.\*\)\$"
    assert [route for route, name in ours if not (name or re.fullmatch(redirects, route))] == []


def newest_rows():
    return {
        label: apps.get_model(label).objects.order_by("-pk").values_list("pk", flat=True).first()
        for label in {arg for _, rule in RULES for arg in rule.args if "." in arg}
    }


def clinic_at_work(clinic, name):
    """The rows that it adds, by model."""
    before, details = (
        newest_rows(),
        {"clinic": clinic, "family_name": name, "phone": "020 7946 0000"},
    )
    send(*past_visits(name, "no_show", **details), visit(name, name, **details))
    command("nightly")
    about = {"key": name, "clinic": appointment(name).clinic, "expires_at": timezone.now()}
    channel(mode="preview")
    queue_message("reminder", patient(name), **about).replies.create(
        provider_id=name, text=name, received_at=timezone.now()
    )
    caller, item = staff(f"{clinic} caller", clinics=[clinic]), WorkItem.objects.latest("pk")
    claim(item, by=caller)
    answers = {appointment(name): "cancel"}
    record_call(item, Call("reached", answers), by=caller)
    slot = FreedSlot.objects.create(appointment=appointment(name))
    entry = item.patient.waitlist_entries.create(
        clinic=slot.appointment.clinic, waiting_since=TODAY
    )
    offers.make(slot, entry)
    running(clinic, name=f"Pilot at {clinic}", weekday=0)
    slot.appointment.disappearances.create(batch=slot.appointment.batch, known_from=timezone.now())
    return {label: pk for label, pk in newest_rows().items() if pk != before[label]}


@pytest.fixture
def north(db, clock):
    rows = clinic_at_work("North", "Ashwick")
    issue_key(Source.objects.get(), "Partner", by="test")
    return newest_rows() | rows


def browser_of(user):
    browser = Client()
    browser.force_login(user)
    return browser


def ask(browser, name, rule, rows):
    # Where there is no row, being told so shows that the way was open.
    args = [(rows.get(arg) or 0) if "." in arg else arg for arg in rule.args]
    with rolled_back():
        logged = AuditEntry.objects.exclude(
            pk__in=[*AuditEntry.objects.values_list("pk", flat=True)]
        )
        answer = getattr(browser, rule.method)(reverse(name, args=args))
        answer.body = answer.getvalue().decode()
        answer.logged_patients = set(logged.values_list("patients__family_name", flat=True))
    assert answer.status_code != 405, name
    return answer


@pytest.mark.parametrize("role", ROLES)
def test_a_role_opens_its_routes_and_no_others_and_sees_its_own_clinic_alone(role, north):
    clinic_at_work("Yonder clinic", "Yonderby")
    browser, wrong = browser_of(staff(role, ROLES[role])), []
    hidden = {"admin": [], "analyst": ["Yonder", "Ashwick", "7946"]}.get(role, ["Yonder"])
    for name, rule in RULES:
        answer = ask(browser, name, rule, north)
        if (answer.status_code != 403) != (role in rule.who.split()):
            wrong.append((name, rule.method, answer.status_code))
        wrong += [(name, word) for word in hidden if word in answer.body]
    assert not wrong, "\n".join(map(str, wrong))


def test_whatever_names_a_patient_is_logged_never_cached_and_cleared_when_left_alone(north):
    browser = browser_of(staff("admin", roles.ADMINISTRATOR))
    pages = [
        (name, ask(browser, name, rule, north)) for name, rule in RULES if rule.method == "get"
    ]
    naming = [(name, page) for name, page in pages if "Ashwick" in page.body]
    assert len(naming) > 20
    assert [name for name, page in naming if "Ashwick" not in page.logged_patients] == []
    assert [name for name, page in naming if "no-store" not in page["Cache-Control"]] == []
    on_screen = [(name, page) for name, page in naming if "<html" in page.body]
    assert [name for name, page in on_screen if "showup/idle.js" not in page.body] == []


def test_sharing_a_team_and_a_patient_with_another_clinic_shows_nothing_of_it(north):
    clinic_at_work("Yonder clinic", "Yonderby")
    theirs = {"clinic": "Yonder clinic", "provider": "Dr Yonder", "visit_type": "Yonder scan"}
    send(
        visit("y1", "Ashwick", "2027-03-09 10:00", "no_show", **theirs),
        visit("y2", "Ashwick", "2027-03-12 10:00", **theirs),
    )
    move_clinics(Clinic.objects.all(), team("Yonder clinic"), by="test")
    command("nightly")
    browser = browser_of(staff("supervisor", roles.SUPERVISOR))
    pages = [(name, ask(browser, name, rule, north)) for name, rule in RULES]
    assert sum("Ashwick" in page.body for _, page in pages) > 10
    assert [name for name, page in pages if "Yonder" in page.body] == []


@pytest.mark.parametrize("role", ROLES)
def test_a_role_has_its_actions_and_no_others(role, db, rf):
    request = rf.get("/")
    request.user = staff(role, ROLES[role])
    offered = {
        f"{model._meta.label_lower}:{action}"
        for model, pages in admin.site._registry.items()
        if pages.has_view_permission(request)
        for action in pages.get_actions(request)
    }
    assert offered == {action for action, who in ACTIONS.items() if role in who.split()}


def test_another_clinics_rows_are_not_found_by_their_ids(north):
    south = clinic_at_work("Yonder clinic", "Yonderby")
    browser, tried = browser_of(staff("supervisor", roles.SUPERVISOR)), {}
    for name, rule in RULES:
        if "supervisor" in rule.who and south.keys() & set(rule.args):
            answer = ask(browser, name, rule, south)
            # Django's own pages say so on the way back to the start.
            is_not_found = answer.status_code == 404 or answer.get("Location") == "/admin/"
            tried[name, rule.method] = is_not_found and "Yonder" not in answer.body
    assert len(tried) > 25
    assert [route for route, is_kept_out in tried.items() if not is_kept_out] == []


def test_no_route_opens_without_a_login_or_with_a_password_but_no_code(north):
    user = staff("admin", roles.ADMINISTRATOR)
    two_factor.confirm(two_factor.begin(user))
    for browser, gate in [(Client(), "admin:login"), (browser_of(user), "enter_code")]:
        answers = {name: ask(browser, name, rule, north) for name, rule in RULES if name != gate}
        elsewhere = [
            name
            for name, answer in answers.items()
            if not answer.get("Location", "").startswith(reverse(gate))
        ]
        assert elsewhere == []


def test_a_session_is_no_key(north):
    browser = browser_of(staff("admin", roles.ADMINISTRATOR))
    for url in ("/api/v1/scores/", "/api/v1/appointments/Ashwick/", "/fhir/RiskAssessment"):
        assert browser.get(url).status_code == 401
