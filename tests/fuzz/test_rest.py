"""Bodies that are nearly right. tests/test_api_schema.py makes others up from the schema."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scheduling.ingest import Refused
from scheduling.ingest.delivery import RESULTS
from tests.clinic import night
from tests.fuzz.damage import cases, misshapen, spliced
from tests.fuzz.promises import accounted_for_or_refused, assert_clear
from tests.fuzz.samples import EVENT, PATIENT, VISIT

SLOT = {"start": "2027-03-18T09:00", "provider": "Dr Rao", "duration_minutes": 20}
SLOTS = {"clinic": "North", "slots": [{"slot_id": "s1", **SLOT}]}
BATCHES = {
    "appointments": [VISIT, VISIT | {"appointment_id": "a3"}],
    "outcomes": [{"appointment_id": "a1", "status": "cancelled", "changed_at": "2027-03-09"}],
    "patients": [PATIENT],
    "merges": [{"patient_id": "p2", "merged_into": "p1"}],
    "events": [EVENT],
}
BODIES = {
    "open-slots": SLOTS,
    "scores/what-if": {"clinic": "North", "patient_id": "p1", "age": 47, "copay": 2.5, **SLOT},
    "scores/better-times": SLOTS | {"patient_id": "p1"},
    "waitlist": {
        **{"patient_id": "p2", "clinic": "North", "priority": "soon", "weekdays": [1, 2]},
        **{"first_day": "2027-03-15", "last_day": "2027-06-01", "earliest_time": "09:00"},
        **{"duration_minutes": 20, "notice_hours": 24, "waiting_since": "2027-03-01"},
    },
    "interventions": {
        **{"call_id": "c1", "work_item": "ITEM", "caller": "Pat", "result": "reached"},
        **{"phone": "0161 496 0001", "note": "Will come by bus", "do_not_call_again": False},
        "answers": [{"appointment_id": "a1", "answer": "confirmed"}],
        "barriers": [{"kind": "transport", "help": "promised"}],
    },
}


@pytest.fixture
def ask(feed):
    item = b"%d" % night().items.get(patient__external_id="p1").pk

    def ask(address, body):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        method = feed.put if address == "open-slots" else feed.post
        response = method(f"/api/v1/{address}/", body.replace(b'"ITEM"', item), "application/json")
        if response.status_code in (400, 404, 409):
            raise Refused(response.json()["detail"])
        assert response.status_code in (200, 201, 422)
        return response.json()

    return ask


def damaged(bodies):
    return st.one_of(
        st.tuples(st.just(address), way)
        for address, body in bodies.items()
        for way in [misshapen(body), misshapen(body, most=1), spliced(json.dumps(body).encode())]
    )


def test_the_samples_are_valid(ask):
    for address, body in (BODIES | BATCHES).items():
        assert not ask(address, body).get("rejected")


@cases(12)
@given(damaged(BATCHES))
def test_a_damaged_batch_has_a_result_for_each_record(ask, sent):
    with accounted_for_or_refused():
        answer = ask(*sent)
        assert sum(answer[result] for result in RESULTS) == len(answer["results"])
        assert not isinstance(sent[1], list) or len(answer["results"]) == len(sent[1])
        for each in answer["results"]:
            if each["result"] == "rejected":
                assert_clear(each["cause"])


@cases(30)
@given(damaged(BODIES))
def test_any_other_damaged_body_is_answered_or_refused(ask, sent):
    with accounted_for_or_refused():
        ask(*sent)
