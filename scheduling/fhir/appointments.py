"""A FHIR Appointment, or the Encounter that came of one, as standard columns."""

from collections.abc import Iterator, Mapping
from typing import Any

from scheduling.fhir.documents import Entry
from scheduling.fhir.elements import (
    Json,
    code,
    extensions,
    number,
    objects,
    text,
    texts,
    whole_date,
    wording,
)
from scheduling.fhir.patients import details, person_name
from scheduling.fhir.references import References, Target
from scheduling.kinds import APPOINTMENTS
from scheduling.messages.delivering import Record
from scheduling.messages.meanings import (
    first_believable,
    minutes_between,
)
from scheduling.quoting import excerpt
from scheduling.statuses import CALLED_OFF, given_its_reason, status_key, status_of

# `proposed` and `pending` are left for the source's map: some systems use them for real bookings.
STATUSES = {"arrived": "attended", "checked-in": "attended", "fulfilled": "attended"}
NOT_YET_BOOKED = ("proposed", "pending")
# R5 renamed some, so these are of both.
ENCOUNTERS_ATTENDED = {
    *("arrived", "triaged", "in-progress", "onleave", "finished"),
    *("on-hold", "discharged", "completed", "discontinued"),
}
STANDARD_REASONS = "appointment-cancellation-reason"
ROLES = {"SBJ": "Patient", "PATIENT": "Patient", "LOC": "Location"} | dict.fromkeys(
    ("ATND", "PPRF"), "Practitioner"
)


def read_appointment(
    entry: Entry, references: References, meanings: Mapping[str, str]
) -> Iterator[Record]:
    visit, id = entry.resource, references.id_of(entry)
    written, start = text(visit, "status"), text(visit, "start")
    if not id:
        yield Record.unusable("The Appointment has no id or identifier.", start=start)
        return
    if written == "waitlist" or (written in NOT_YET_BOOKED and not start):
        yield Record.skipped(f"The Appointment is {written}, and has no slot yet.")
        return

    involved = _participants(visit, references)
    patients = list(
        {each.id or n: each for n, each in enumerate(involved) if each.type == "Patient"}.values()
    )
    if len(patients) > 1:
        cause = "The Appointment is for several patients. Send one for each."
        yield Record.unusable(cause, appointment_id=id)
        return
    in_r4 = objects({"all": extensions(visit, "Appointment.replaces")}, "all.valueReference")
    earlier = [*objects(visit, "replaces"), *in_r4]
    replaced = [references.follow(each, visit, "Appointment").id for each in earlier]
    kind = text(visit, "appointmentType.coding.code")
    length = minutes_between(start, text(visit, "end")), number(visit, "minutesDuration")
    values = {
        "appointment_id": id,
        "start": start,
        "duration_minutes": first_believable(*length),
        "booked_at": whole_date(visit, "created"),
        "updated_at": text(visit, "meta.lastUpdated"),
        "clinic": _name(involved, "Location") or _name(involved, "HealthcareService"),
        "provider": _name(involved, "Practitioner", "PractitionerRole", "Person"),
        "specialty": wording(visit, "specialty"),
        "visit_type": wording(visit, "serviceType") or wording(visit, "appointmentType"),
        "walk_in": True if kind == "WALKIN" else None,
        "video": _is_remote(visit),
        "rescheduled_from": next(filter(None, replaced), None),
        **_patient(patients[0] if patients else Target(None)),
        **_outcome(visit, meanings),
    }
    yield Record(APPOINTMENTS, values)


def read_encounter(entry: Entry, references: References) -> Iterator[Record]:
    encounter = entry.resource
    visits = (
        references.follow(r, encounter, "Appointment") for r in objects(encounter, "appointment")
    )
    if not (ids := [visit.id for visit in visits if visit.id]):
        yield Record.skipped("The Encounter names no Appointment, so it tells us of no booking.")
    elif (status := code(encounter, "status")) not in ENCOUNTERS_ATTENDED:
        state = excerpt(status or "without a status")
        yield Record.skipped(f"An Encounter that is {state} does not show that the patient came.")
    else:
        began = whole_date(encounter, "period|actualPeriod.start") or ""
        # Its update time is another resource's, so it can't be ordered against the Appointment's.
        values = {"status": "attended", "arrived_at": began if "T" in began else None}
        for id in ids:
            yield Record(APPOINTMENTS, {"appointment_id": id, **values}, goes_last=True)


def _participants(visit: Json, references: References) -> list[Target]:
    found = [references.follow(subject, visit, "Patient") for subject in objects(visit, "subject")]
    for participant in sorted(objects(visit, "participant"), key=_precedence):
        codes = _roles(participant)
        role = next(filter(None, map(ROLES.get, codes)), None)
        plain = [{"reference": address} for address in texts(participant, "actor")]
        actors = [*objects(participant, "actor"), *plain]
        if codes != ["REF"]:  # A referrer does not see the patient.
            found += [references.follow(actor, visit, role) for actor in actors]
    # Some systems name the place only here.
    others = (references.follow(each, visit) for each in objects(visit, "supportingInformation"))
    return [*found, *(each for each in others if each.type == "Location")]


def _roles(participant: Json) -> list[str]:
    return [role.upper() for role in texts(participant, "type.coding.code")]


def _precedence(participant: Json) -> tuple[bool, bool]:
    is_main = {"PPRF", "ATND"} & set(_roles(participant))
    return code(participant, "status") == "declined", not is_main


def _name(involved: list[Target], *types: str) -> str | None:
    names = (
        each.display or text(each.resource, "name") or person_name(each.resource) or each.id
        for kind in types
        for each in involved
        if each.type == kind
    )
    return next(filter(None, names), None)


def _patient(patient: Target) -> dict[str, Any]:
    """One that was sent beside the Appointment is a record of its own."""
    own = details(patient.resource) if patient.is_contained and patient.resource else {}
    return {"patient_id": patient.id, **own}


def _outcome(visit: Json, meanings: Mapping[str, str]) -> dict[str, Any]:
    if not (written := text(visit, "status")):
        return {}
    reason = {"all": objects(visit, "cancelationReason|cancellationReason")}
    standard = [
        each.lower()
        for coding in objects(reason, "all.coding")
        if STANDARD_REASONS in (text(coding, "system") or STANDARD_REASONS)
        for each in texts(coding, "code")
    ]
    reasons = [
        *texts(reason, "all.coding.code|display"),
        *texts(reason, "all.text"),
        # STU3 has no element for it.
        *texts({"all": extensions(visit, "CancellationReason")}, "all.valueString"),
    ]
    meaning = _given_standard_reason(meanings.get(status_key(written), written), standard)
    meaning = given_its_reason(meaning, reasons, meanings)
    values: dict[str, Any] = {"status": meaning}
    if status_of(meaning) in CALLED_OFF:
        in_r4 = {"all": extensions(visit, "Appointment.cancellationDate")}
        values["changed_at"] = whole_date(visit, "cancellationDate") or whole_date(
            in_r4, "all.valueDateTime"
        )
    return values | ({"deceased": True} if "pat-dec" in standard else {})


def _given_standard_reason(meaning: str, codes: list[str]) -> str:
    reason = next(iter(codes), "")
    if meaning not in ("cancelled", "no_show"):
        return meaning
    if reason in ("oth-err", "oth-oerr"):
        return "entered_in_error"
    who = reason.partition("-")[0]
    if who == "prov":
        return "cancelled_by_clinic"
    if reason == "pat-dec":
        return "cancelled"
    return "cancelled_by_patient" if meaning == "cancelled" and who == "pat" else meaning


def _is_remote(visit: Json) -> bool | None:
    channel = text({"all": extensions(visit, "DeliveryChannel")}, "all.valueCode")
    if objects(visit, "virtualService") or "VR" in texts(visit, "class.coding.code"):
        return True
    return channel.lower() in ("video", "telephone") if channel else None
