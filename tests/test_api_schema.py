"""schemathesis against a live server. Set API_EXAMPLES for a longer run."""

import os

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.api_client import Partner
from tests.clinic import night, past_visits, send, visit
from tests.waiting import waits

EXAMPLES = int(os.environ.get("API_EXAMPLES", "2"))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.mark.usefixtures("clock")
def test_no_request_finds_a_server_error_or_an_answer_outside_the_schema(live_server):
    details = {"phone": "0161 496 0001", "portal_login_at": "2027-02-01 09:00", "copay": 2.5}
    send(
        *past_visits("P-1", "no_show"),
        *(visit("A-1", "P-1", **details), visit("A-2", None, **details), visit("A-3", "P-3")),
    )
    run, key = night(), {"Authorization": f"Bearer {Partner(requests_a_minute=10**6).token}"}
    item = run.items.get(patient__external_id="P-3").pk
    real = {"appointment_id": "A-1", "patient_id": "P-1", "team": run.team_id, "item": item}
    real["id"] = waits("P-4").pk
    call = {"call_id": "1", "work_item": item, "caller": "Pat", "result": "no_answer"}
    bodies = {
        "claim_work_item": {"caller": "Pat"},
        "release_work_item": {"caller": "Pat"},
        "record_intervention": call,
    }
    schema = schemathesis.openapi.from_url(f"{live_server.url}/api/v1/schema/")
    operations = [found.ok() for found in schema.get_all_operations()]

    def status_of(case):
        return case.call_and_validate(headers=key, checks=CHECKS).status_code

    # Random requests seldom name what exists, so each operation first gets one that does.
    for operation in operations:
        described = operation.definition.raw
        body = bodies.get(described["operationId"]) or example_in(described)
        known = {name: value for name, value in real.items() if f"{{{name}}}" in operation.path}
        sent = {"body": body, "media_type": "application/json"} if body else {}
        assert status_of(operation.Case(path_parameters=known, **sent)) < 300, operation.label

    for operation in operations:

        @settings(max_examples=EXAMPLES, phases=[Phase.generate])
        @given(st.one_of(*map(operation.as_strategy, schemathesis.GenerationMode)))
        def fuzz(case):
            status_of(case)

        fuzz()


def example_in(operation):
    content = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
    return next((example["value"] for example in content.get("examples", {}).values()), None)
