"""Takes FHIR resources in, whether from files or over HTTP."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial

from django.utils import timezone

from scheduling.fhir.appointments import STATUSES, read_appointment, read_encounter
from scheduling.fhir.documents import Entry
from scheduling.fhir.patients import read_linkage, read_patient
from scheduling.fhir.references import References
from scheduling.ingest.delivery import SKIPPED
from scheduling.kinds import APPOINTMENTS
from scheduling.messages.delivering import Record, Sender, deliver
from scheduling.models import Patient
from scheduling.search import with_record_number
from scheduling.statuses import BOOKED, CALLED_OFF, Status, status_of

RESOURCES = ("Appointment", "Patient", "Encounter", "Linkage")


def receive(entries: Sequence[Entry], sender: Sender) -> list[list[Record]]:
    """Each entry's records, with what became of them. Other resources only lend their names."""
    references = References(entries, cache(partial(_patient_numbered, sender)))
    meanings = sender.meanings(STATUSES)
    by_entry = [list(_read(entry, references, meanings)) for entry in entries]
    records = [record for some in by_entry for record in some]
    _allow_for_what_is_held([r for r in records if "appointment_id" in r.values], sender)
    deliver(records, sender)
    return by_entry


def _read(entry: Entry, references: References, meanings: Mapping[str, str]) -> Iterator[Record]:
    if entry.problem:
        yield Record.unusable(entry.problem)
    elif entry.is_deletion:
        if entry.type == "Appointment" and (id := references.id_of(entry)):
            yield Record(APPOINTMENTS, {"appointment_id": id, "status": Status.ENTERED_IN_ERROR})

    elif entry.type == "Appointment":
        yield from read_appointment(entry, references, meanings)
    elif entry.type == "Patient":
        yield from read_patient(entry, references)
    elif entry.type == "Encounter":
        yield from read_encounter(entry, references)
    elif entry.type == "Linkage":
        yield from read_linkage(entry, references)


def _allow_for_what_is_held(visits: list[Record], sender: Sender) -> None:
    held = sender.held({record.values["appointment_id"] for record in visits})
    sent = {record.values["appointment_id"] for record in visits if record.values.get("start")}
    came = {record.values["appointment_id"] for record in visits if record.goes_last}
    for record in visits:
        values, id = record.values, record.values["appointment_id"]
        was, has_arrived = held.get(id, (None, False))
        status = status_of(values.get("status"))
        if status in (*CALLED_OFF, Status.ENTERED_IN_ERROR) and not values.get("start"):
            if not was and id not in sent:
                record.result, record.cause = (
                    SKIPPED,
                    "It withdraws an Appointment that we never had.",
                )
            # A deletion has no update time, and is the last word.
            record.goes_last = not values.get("updated_at")
        if status == BOOKED and (id in came or has_arrived) and _has_begun(values.get("start")):
            # Many systems leave the Appointment as booked, and let the Encounter say the rest.
            values["status"] = None if was else BOOKED
        if status in CALLED_OFF and was == BOOKED and not values.get("changed_at"):
            # R4 has no cancellation time. This is the update in which it happened.
            values["changed_at"] = values.get("updated_at")


def _has_begun(start: str | None) -> bool:
    return not start or start[:10] <= str(timezone.localdate())


def _patient_numbered(sender: Sender, number: str) -> str | None:
    theirs = Patient.objects.filter(source__name=sender.source, has_own_id=True)
    ids = list(with_record_number(number, theirs).values_list("external_id", flat=True)[:2])
    return ids[0] if len(ids) == 1 else None
