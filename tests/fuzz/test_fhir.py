import json
from copy import deepcopy
from itertools import cycle, islice

from hypothesis import given
from hypothesis import strategies as st

from scheduling.ingest import Refused
from tests.fuzz.damage import EFFORT, SHAPES, cases, misshapen, places, spliced
from tests.fuzz.promises import accounted_for_or_refused, assert_batches_add_up, assert_clear
from tests.fuzz.samples import FHIR_BUNDLES, FHIR_RESOURCES

WRONG = [*SHAPES, "a\0b", "x" * 3000]


def as_ndjson(resources):
    return "\n".join(map(json.dumps, resources)).encode()


def post(feed, body):
    """Returns the issues."""
    response = feed.post("/fhir/", body, "application/fhir+json")
    answer = response.json()
    outcomes = [entry["response"]["outcome"] for entry in answer.get("entry", [])] or [answer]
    issues = [issue for outcome in outcomes for issue in outcome.get("issue", [])]
    for issue in issues:
        assert_clear(issue["diagnostics"])
    if response.status_code == 400:
        raise Refused(issues[0]["diagnostics"])
    assert response.status_code in (200, 201, 202, 422)
    return issues


def test_the_samples_are_valid(feed):
    assert {issue["severity"] for issue in post(feed, FHIR_BUNDLES[0])} == {"information"}


def with_each_element_wrong(sample, wrong):
    sample = deepcopy(sample)
    for parent, key in list(places(sample))[1:]:
        was = parent[key]
        for parent[key] in islice(wrong, min(2 * EFFORT, len(WRONG))):
            yield deepcopy(sample)
        parent[key] = was


def test_every_resource_with_one_wrong_element_is_accounted_for(feed):
    wrong = cycle(WRONG)
    spoilt = [one for each in FHIR_RESOURCES for one in with_each_element_wrong(each, wrong)]
    assert len(post(feed, as_ndjson(spoilt))) >= len(spoilt)
    assert_batches_add_up()


@cases(4)
@given(st.one_of(misshapen(each, most=12) for each in FHIR_BUNDLES))
def test_a_misshapen_bundle(feed, document):
    with accounted_for_or_refused():
        post(feed, json.dumps(document))


@cases(4)
@given(spliced(as_ndjson(FHIR_RESOURCES)) | spliced(json.dumps(FHIR_BUNDLES[0], indent=1).encode()))
def test_damaged_bytes(feed, body):
    with accounted_for_or_refused():
        post(feed, body)
