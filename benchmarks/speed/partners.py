"""What partner systems send and ask, by REST, FHIR and HL7."""

import time
from datetime import timedelta
from functools import partial
from itertools import count
from typing import Any

from benchmarks.speed.timing import CheckedClient, Figures, Work, in_ms, p95, peak_memory, seconds
from interventions.models import Run, Team
from scheduling.api_keys import issue_key
from scheduling.models import Appointment, Patient, Source
from scheduling.models.api_keys import Scope

BATCH = 1000


class Partner:
    def __init__(self) -> None:
        token = issue_key(Source.objects.get(), "Benchmark", scopes=Scope.values, by="benchmark")[1]
        self.client = CheckedClient(headers={"Authorization": f"Bearer {token}"})
        self.run = Run.objects.latest("scored")
        self.clinic = self.run.team.clinics()[0]
        self.start = f"{self.run.date + timedelta(20)}T10:00:00-05:00"
        self.ids = (f"new{number}" for number in count())

    def post(self, url: str, body: Any, content_type: str = "application/json") -> Any:
        return self.client.post(url, body, content_type)

    def book(self, patients: list[str], **more: str) -> None:
        usual = {"clinic": self.clinic.name, "status": "booked", "start": self.start} | more
        records = [{**usual, "appointment_id": next(self.ids), "patient_id": p} for p in patients]
        if self.post("/api/v1/appointments/", records).json()["created"] != len(records):
            raise RuntimeError("A booking was not accepted.")

    def book_new_patients(self, number: int) -> None:
        self.book([next(self.ids) for _ in range(number)])

    def book_by_fhir(self) -> None:
        id = next(self.ids)
        actors = [{"reference": f"Patient/{id}"}, {"type": "Location", "display": self.clinic.name}]
        resource = {
            "resourceType": "Appointment",
            "id": id,
            "status": "booked",
            "start": self.start,
        }
        self.post("/fhir/Appointment", resource | {"participant": [{"actor": a} for a in actors]})
        Appointment.objects.get(external_id=id, is_current=True)

    def book_by_hl7(self) -> None:
        id, day = next(self.ids), self.start[:10].replace("-", "")
        segments = [
            f"MSH|^~\\&|PAS|TRUST|SHOWUP||{self.run.date:%Y%m%d}0000||SIU^S12|{id}|P|2.5.1",
            f"SCH||{id}|||||||20|min|^^^{day}1000",
            f"PID|||{id}",
            f"AIL|||{self.clinic.name}",
        ]
        self.post("/hl7/", "\r".join(segments), "application/hl7-v2")
        Appointment.objects.get(external_id=id, is_current=True)

    def book_until_listed(self, patients: list[str]) -> None:
        decided, run = self.run.decisions.count() + len(patients), self.run
        self.book(patients, start=f"{run.last_day} 10:00", booked_at=str(run.date - timedelta(30)))
        while run.decisions.count() < decided:
            time.sleep(0.02)


def measure() -> Figures:
    partner = Partner()
    known = Patient.objects.filter(appointments__clinic=partner.clinic, work_items=None)
    patients = list(known.values_list("external_id", flat=True).distinct()[:521])
    slot = {"patient_id": patients[0], "clinic": partner.clinic.name, "start": partner.start}
    get = partner.client.get
    probes: dict[str, Work] = {
        "100 scores with reasons": partial(get, "/api/v1/scores/"),
        "100 appointments": partial(get, "/api/v1/appointments/"),
        "a worklist": partial(get, f"/api/v1/worklists/{partner.run.team_id}/"),
        "a what-if score": partial(partner.post, "/api/v1/scores/what-if/", slot),
        "FHIR risk assessments": partial(get, "/fhir/RiskAssessment"),
        "a booking by FHIR": partner.book_by_fhir,
        "a booking by HL7": partner.book_by_hl7,
    }
    for title, probe in probes.items():
        yield f"API: {title}", in_ms(p95(probe))
    one, batch = (p95(partial(partner.book_new_patients, size)) for size in (1, BATCH))
    yield "API: 1 booking", in_ms(one)
    yield f"API: {BATCH:,} bookings", f"{in_ms(batch)}, {BATCH * one / batch:.0f} times the rate"

    Team.objects.filter(pk=partner.run.team_id).update(outreach_capacity=1000)
    partner.run.team.rules.update(risk_threshold=0)
    alone = p95(lambda: partner.book_until_listed([patients.pop()]))
    yield "From posting a booking until it is on the list", in_ms(alone)
    yield "The same for 500 at once", in_ms(seconds(lambda: partner.book_until_listed(patients)))
    yield "Peak memory, serving those partners", peak_memory()
