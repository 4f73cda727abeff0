"""What we say about the resources that were sent."""

from collections import defaultdict
from collections.abc import Sequence

from scheduling.fhir.documents import Entry
from scheduling.fhir.elements import Json
from scheduling.messages.delivering import REJECTED, Record

Verdicts = Sequence[tuple[Entry, list[Record]]]
MEDIA_TYPE = "application/fhir+json"
ISSUE_CODES = {
    401: "login",
    403: "forbidden",
    404: "not-found",
    405: "not-supported",
    413: "too-long",
    415: "not-supported",
    429: "throttled",
    500: "exception",
}
STATUS_LINES = {
    200: "200 OK",
    201: "201 Created",
    202: "202 Accepted",
    422: "422 Unprocessable Entity",
}


def issue(severity: str, code: str, diagnostics: str) -> Json:
    return {"severity": severity, "code": code, "diagnostics": diagnostics}


def operation_outcome(*issues: Json) -> Json:
    return {"resourceType": "OperationOutcome", "issue": list(issues)}


def refusal(problem: Json) -> Json:
    """One of the API's errors, as FHIR has them."""
    code = ISSUE_CODES.get(problem["status"], "invalid")
    return operation_outcome(issue("error", code, problem["detail"]))


def outcome_of(verdicts: Verdicts) -> Json:
    issues = [_about(entry, record) for entry, records in verdicts for record in records]
    unused = issue("information", "informational", "Nothing in this was needed.")
    return operation_outcome(*(issues or [unused]))


def status_of(verdicts: Verdicts) -> int:
    """A record that is held has been stored, so the sender must not be made to retry it."""
    records = [record for _, some in verdicts for record in some]
    if records and all(map(has_failed, records)):
        return 422
    if any(record.is_held for record in records):
        return 202
    return 201 if len(verdicts) == 1 and records and records[0].result == "created" else 200


def response_bundle(kind: str, verdicts: Verdicts) -> Json:
    """One entry for each that was sent, in the same order."""
    by_position = defaultdict(list)
    for entry, records in verdicts:
        by_position[entry.position].append((entry, records))
    entries = [
        {"response": {"status": STATUS_LINES[status_of(some)], "outcome": outcome_of(some)}}
        for position in range(max(by_position, default=-1) + 1)
        for some in [by_position[position]]
    ]
    bundle = {"resourceType": "Bundle", "type": f"{kind}-response"}
    return bundle | {"entry": entries} if entries else bundle


def has_failed(record: Record) -> bool:
    return record.result == REJECTED and not record.is_held


def _about(entry: Entry, record: Record) -> Json:
    result = "held for review" if record.is_held else record.result
    subject = " at ".join(filter(None, [entry.type or "The resource", entry.place]))
    said = " ".join(filter(None, [f"{subject}: {result}.", record.cause]))
    if record.result != REJECTED:
        return issue("information", "informational", said)
    return (
        issue("warning", "business-rule", said)
        if record.is_held
        else issue("error", "invalid", said)
    )
