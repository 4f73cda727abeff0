"""Writes FHIR and HL7 as a partner system would."""

from datetime import datetime


def resource(id="a1", status="booked", patient="Patient/p1", updated=None, **more):
    """An Appointment. An element given as None is left out."""
    whole = {
        "resourceType": "Appointment",
        "id": id,
        "meta": updated and {"lastUpdated": updated},
        "status": status,
        "start": "2027-03-11T10:00:00Z",
        "end": "2027-03-11T10:20:00Z",
        "created": "2027-01-04T09:00:00Z",
        "participant": [
            {"actor": {"reference": "Location/7", "display": "North"}},
            {"actor": {"reference": patient} if isinstance(patient, str) else patient},
        ],
    }
    return {name: value for name, value in (whole | more).items() if value is not None}


def bundle(*entries, type="collection"):
    wrapped = [one if {"resource", "request"} & set(one) else {"resource": one} for one in entries]
    return {"resourceType": "Bundle", "type": type, "entry": wrapped}


def segment(name, fields):
    first = 3 if name == "MSH" else 1
    values = [fields.get(number, "") for number in range(first, max(fields) + 1)]
    return "|".join([name, *["^~\\&"] * (name == "MSH"), *values])


def message(kind="SIU^S12", sent="20270104090000", msh=None, **segments):
    """A segment given as None is left out. `SCH_=...` adds a second one."""
    header = {3: "PAS", 4: "TRUST", 5: "SHOWUP", 7: sent, 9: kind, 10: "M1", 11: "P", 12: "2.5.1"}
    usual = {
        "SCH": {2: "a1", 9: "20", 10: "min", 11: "^^^202703111000"},
        "PID": {3: "p1^^^TRUST^MR", 5: "Ashwick^Nia"},
        "AIL": {3: "North"},
    }
    names = ["PID"] if kind.startswith("ADT") else list(usual)
    parts = [
        segment(name.rstrip("_"), usual.get(name, {}) | segments.get(name, {}))
        for name in dict.fromkeys([*names, *segments])
        if segments.get(name, {}) is not None
    ]
    return "\r".join([segment("MSH", header | (msh or {})), *parts]) + "\r"


def hl7_time(iso):
    return datetime.fromisoformat(iso).strftime("%Y%m%d%H%M%S%z")
