"""Every route that takes a key, against every limit that a key can have."""

import json
import re
from dataclasses import dataclass

import pytest
from django.forms import model_to_dict
from django.urls import URLResolver, get_resolver
from django.utils import timezone

from interventions.models import Intervention, WaitlistEntry, WorkItem
from interventions.worklists import entry_for
from risk.models import Score
from scheduling.models import Appointment, EngagementEvent, OptOut, Patient
from scheduling.models.api_keys import Scope
from tests.api_client import Partner
from tests.clinic import appointment, night, patient, rolled_back, rules, send, staff, team, visit
from tests.messages import bundle, message, resource

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
WRITE, READ, SCORES = Scope.WRITE_RECORDS, Scope.READ_RECORDS, Scope.READ_SCORES
LISTS, CALLS, WAIT = Scope.READ_WORKLISTS, Scope.WRITE_CALLS, Scope.WRITE_WAITLIST


@dataclass(frozen=True)
class Try:
    """A request that reads or changes the guarded patient, when their own source makes it."""

    method: str
    address: str
    scope: str | None
    body: object = ""
    # What a good answer gives away. With none, the request changes something instead.
    tells: str = ""

    def made_by(self, client, ids):
        body = self.body if isinstance(self.body, str) else json.dumps(self.body)
        address, body = (
            re.sub("<(\\w+)>", lambda m: str(ids[m[1]]), t) for t in (self.address, body)
        )
        return client.generic(self.method, address, body, "application/json")


def reads(address, scope, tells):
    return Try("GET", address, scope, tells=tells)


CANCELLED = {"appointment_id": "guarded-visit", "status": "cancelled"}
IN_FHIR = resource("guarded-visit", "cancelled", "Patient/guarded-one", participant=None)
IN_HL7 = message("SIU^S15", "20270310060500", SCH={2: "guarded-visit"}, PID=None, AIL=None)
DIED = {"resourceType": "Patient", "id": "guarded-one", "deceasedBoolean": True}
LOGIN = {"patient_id": "guarded-one", "event": "portal_login", "occurred_at": "2027-03-01"}
SLOT = {"patient_id": "guarded-one", "clinic": "North", "start": "2027-04-01"}
FREE = [{"slot_id": "s1", "start": "2027-04-01 09:00"}]
OFFER = {"patient_id": "guarded-one", "clinic": "North", "slots": FREE}
MOVE = {"appointment_id": "guarded-visit", "clinic": "North", "slots": FREE}
CALL = {"call_id": "c1", "work_item": "<item>", "caller": "Sam", "result": "no_answer"}
TRIES = [
    reads("/api/v1/appointments/", READ, "guarded-visit"),
    reads("/api/v1/appointments/guarded-visit/", READ, "guarded-one"),
    reads("/api/v1/outcomes/", READ, "guarded-past"),
    reads("/api/v1/patients/", READ, "Guardedname"),
    reads("/api/v1/patients/guarded-one/", READ, "Guardedname"),
    reads("/api/v1/events/", READ, "guarded-one"),
    reads("/api/v1/scores/", SCORES, "guarded-visit"),
    reads("/api/v1/expected-attendance/", SCORES, '"South"'),
    reads("/api/v1/worklists/", LISTS, "Guardedteam"),
    reads("/api/v1/worklists/<team>/", LISTS, "Guardedname"),
    reads("/fhir/RiskAssessment", SCORES, "guarded-visit"),
    reads("/fhir/RiskAssessment/<score>", SCORES, "guarded-visit"),
    Try("POST", "/api/v1/scores/what-if/", SCORES, SLOT, tells='"patient_is_known":true'),
    Try("POST", "/api/v1/scores/better-times/", SCORES, OFFER, tells='"patient_is_known":true'),
    Try("POST", "/api/v1/scores/better-times/", SCORES, MOVE, tells='"patient_is_known":true'),
    Try("PUT", "/api/v1/open-slots/", WRITE, {"clinic": "South", "slots": FREE}, '"published":1'),
    Try("POST", "/api/v1/appointments/", WRITE, CANCELLED),
    Try("POST", "/api/v1/appointments/", WRITE, visit("guarded-visit", "p1")),
    Try("POST", "/api/v1/appointments/", WRITE, visit("new", rescheduled_from="guarded-visit")),
    Try("POST", "/api/v1/outcomes/", WRITE, CANCELLED),
    Try("POST", "/api/v1/patients/", WRITE, {"patient_id": "guarded-one", "deceased": True}),
    Try("POST", "/api/v1/merges/", WRITE, {"patient_id": "guarded-one", "merged_into": "p1"}),
    Try("POST", "/api/v1/merges/", WRITE, {"patient_id": "p1", "merged_into": "guarded-one"}),
    Try("POST", "/api/v1/events/", WRITE, LOGIN),
    Try("POST", "/api/v1/work-items/<item>/claim/", CALLS, {"caller": "Sam"}),
    Try("POST", "/api/v1/work-items/<held>/release/", CALLS, {"caller": "Pat"}),
    Try("POST", "/api/v1/interventions/", CALLS, CALL),
    reads("/api/v1/waitlist/", Scope.READ_WAITLIST, "guarded-one"),
    reads("/api/v1/waitlist/<entry>/", Scope.READ_WAITLIST, "guarded-one"),
    Try("POST", "/api/v1/waitlist/", WAIT, {"patient_id": "guarded-two", "clinic": "South"}),
    Try("POST", "/api/v1/waitlist/", WAIT, {"patient_id": "guarded-two", "clinic": "North"}),
    Try("POST", "/api/v1/waitlist/<entry>/", WAIT, {"priority": "urgent"}),
    Try("POST", "/api/v1/waitlist/<entry>/remove/", WAIT, {}),
    Try("POST", "/fhir", WRITE, DIED),
    Try("POST", "/fhir/", WRITE, bundle(IN_FHIR, type="transaction")),
    Try("POST", "/fhir/$process-message", WRITE, bundle(IN_FHIR, type="message")),
    Try("POST", "/fhir/Patient", WRITE, DIED),
    Try("PUT", "/fhir/Appointment/guarded-visit", WRITE, IN_FHIR),
    Try("DELETE", "/fhir/Appointment/guarded-visit", WRITE),
    Try("POST", "/hl7/", WRITE, IN_HL7),
    Try("POST", "/hl7/", WRITE, message("ADT^A08", PID={3: "guarded-one", 30: "Y"})),
]
# They hold nobody's data.
OPEN = {("api/v1/schema/", "GET"), ("api/v1/docs/", "GET"), ("fhir/metadata", "GET")}
ANY_KEY = {("api/v1/key/", "GET")}


@pytest.fixture
def ids():
    """The guarded patient is at South, whose list is North's and another source's too."""
    south = {"clinic": "South", "portal_login_at": "2027-02-01 09:00"}
    send(
        visit(),
        visit("guarded-visit", "guarded-one", family_name="Guardedname", **south),
        visit("guarded-past", "guarded-one", "2027-03-01 10:00", "no_show", **south),
        visit("held", "guarded-two", clinic="South"),
        visit("apart", "guarded-three", clinic="West"),
    )
    send(visit("theirs", "theirs", clinic="East"), source="other")
    for clinic in ("South", "East"):
        rules(clinic, team=team())
    team("West", name="Guardedteam")
    night("West")
    night()
    item, held = (patient(id).work_items.get().pk for id in ("guarded-one", "guarded-two"))
    Partner().send(f"work-items/{held}/claim", {"caller": "Pat"})
    score = Score.objects.get(appointment=appointment("guarded-visit"))
    waiting = Partner().send("waitlist", {"patient_id": "guarded-one", "clinic": "South"}).json()
    return {
        "entry": waiting["waitlist_id"],
        "team": team().pk,
        "item": item,
        "held": held,
        "score": score.pk,
    }


def guarded_data():
    people = [
        record
        for id in ("guarded-one", "guarded-two")
        for record in Patient.objects.get(external_id=id, source__name="pas").records()
    ]
    tables = (Appointment, EngagementEvent, Intervention, OptOut, WaitlistEntry, WorkItem)
    items = WorkItem.objects.filter(patient__in=people)
    return [
        [model_to_dict(record) | {"survivor": record.survivor_id} for record in people],
        [list(table.objects.filter(patient__in=people).values()) for table in tables],
        [entry_for(item).why_not_callable for item in items],
    ]


def test_a_key_reaches_only_its_own_source_and_clinics(ids):
    partners = {
        "its own source": Partner(),
        "another source": Partner("other"),
        "another clinic": Partner(clinics=["North"]),
    }
    before, reached = guarded_data(), {who: [] for who in partners}
    for one in TRIES:
        for who, partner in partners.items():
            with rolled_back():
                response = one.made_by(partner, ids)
                if one.tells in response.text if one.tells else guarded_data() != before:
                    reached[who].append(one)
    assert reached == {"its own source": TRIES, "another source": [], "another clinic": []}


def test_each_route_takes_a_live_key_with_its_scope(client):
    client.force_login(staff("admin", "Administrator"))
    ids = dict.fromkeys(["team", "item", "held", "score", "entry"], 1)
    expired, revoked = Partner(expires_at=timezone.now()), Partner(revoked_at=timezone.now())
    without = {scope: Partner(scopes=list({*Scope.values} - {scope})) for scope in Scope}
    for one in TRIES:
        refused = [client, expired, revoked, without[one.scope]]
        assert [one.made_by(each, ids).status_code for each in refused] == [401, 401, 401, 403], one


def routes(patterns, prefix=""):
    for each in patterns:
        route = prefix + str(each.pattern).removeprefix("^")
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, route)
        elif route.startswith(("api", "fhir", "hl7")):
            view = each.callback.cls
            methods = ("GET", "POST", "PUT", "PATCH", "DELETE")
            yield from ((route, method) for method in methods if hasattr(view, method.lower()))


def test_every_route_has_a_row():
    resolver = get_resolver()
    tried = {(resolver.resolve(re.sub(r"<\w+>", "1", t.address)).route, t.method) for t in TRIES}
    assert set(routes(resolver.url_patterns)) == tried | OPEN | ANY_KEY
