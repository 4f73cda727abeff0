"""Scores as FHIR RiskAssessment resources, and the statement of all that /fhir/ can do."""

import re
from collections.abc import Sequence
from typing import Any

from django.urls import path, re_path
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from risk.api.scores import Scores
from risk.models import Score
from scheduling.api.access import PartnerView
from scheduling.api.fields import Strict
from scheduling.api.paging import LARGEST_PAGE, USUAL_PAGE, Cursor
from scheduling.api.parsing import query_of
from scheduling.fhir.elements import Json
from scheduling.fhir.receiving import RESOURCES
from scheduling.fhir.views import SpeaksFhir

FHIR_ID = re.compile(r"[A-Za-z0-9.-]{1,64}")
SEARCHES = ("patient", "subject", "basis")
STATED_ON = "2027-01-03"


def risk_assessment(score: Score, reasons: Sequence[str]) -> Json:
    visit = score.appointment
    subject = _reference("Patient", visit.patient.external_id)
    return {
        "resourceType": "RiskAssessment",
        "id": str(score.pk),
        "status": "final",
        "method": {
            "text": f"Showup model {score.model_id}" if score.model_id else "Smoothed miss rate"
        },
        "subject": subject if visit.patient.has_own_id else {"display": "Patient not identified"},
        "occurrenceDateTime": score.scored_at.isoformat(),
        "basis": [_reference("Appointment", visit.external_id)],
        "prediction": [
            {
                "outcome": {"text": "The appointment is missed"},
                "probabilityDecimal": round(100 * score.risk, 2),
                "whenPeriod": {"start": str(visit.day), "end": str(visit.day)},
                **({"rationale": "; ".join(reasons)} if reasons else {}),
            }
        ],
        "note": [{"text": "The probability is a percentage, from 0 to 100."}],
    }


def _reference(kind: str, id: str) -> Json:
    if FHIR_ID.fullmatch(id):
        return {"reference": f"{kind}/{id}"}
    system, _, value = id.rpartition("|")
    has_system = bool(value and re.fullmatch(r"\S+", system))
    identifier = {"system": system, "value": value} if has_system else {"value": id}
    return {"type": kind, "identifier": identifier}


class Reference(serializers.CharField):
    def to_internal_value(self, data: Any) -> str:
        return re.sub(r"^(.*/)?(Patient|Appointment)/", "", super().to_internal_value(data))


class Search(Strict):
    patient = Reference(source="appointment__patient__external_id", required=False)
    subject = Reference(source="appointment__patient__external_id__exact", required=False)
    basis = Reference(source="appointment__external_id", required=False)
    cursor = Cursor(required=False)
    _count = serializers.IntegerField(source="page_size", min_value=1, default=USUAL_PAGE)
    _format = serializers.CharField(required=False)

    def validate(self, asked: dict[str, Any]) -> dict[str, Any]:
        asked.pop("_format", None)
        return asked | {"page_size": min(asked["page_size"], LARGEST_PAGE)}


class RiskAssessments(SpeaksFhir, Scores):
    def get(self, request: Request, pk: str = "") -> Response:
        if not pk:
            return Response(self.search())
        if not (score := self.allowed().filter(pk=pk).first()):
            raise NotFound("There is no RiskAssessment with this id.")
        return Response(self.resources([score])[0])

    def search(self) -> Json:
        page = self.page(query_of(self.request, Search))
        base = self.request.build_absolute_uri(self.request.path).rstrip("/")
        links = {"self": self.request.build_absolute_uri(), "next": page.next}
        entries = [
            {
                "fullUrl": f"{base}/{resource['id']}",
                "resource": resource,
                "search": {"mode": "match"},
            }
            for resource in self.resources(page.rows)
        ]
        bundle = {
            "resourceType": "Bundle",
            "type": "searchset",
            "link": [{"relation": name, "url": url} for name, url in links.items() if url],
        }
        return bundle | {"entry": entries} if entries else bundle

    def resources(self, scores: Sequence[Score]) -> list[Json]:
        told = zip(scores, self.shown(scores), strict=True)
        return [risk_assessment(score, shown["reasons"]) for score, shown in told]


class Capabilities(SpeaksFhir, PartnerView):
    def get(self, request: Request) -> Response:
        def can(*codes: str) -> list[Json]:
            return [{"code": code} for code in codes]

        taken = {"versioning": "no-version", "updateCreate": True}
        searches = [{"name": name, "type": "reference"} for name in SEARCHES]
        rest = {
            "mode": "server",
            "documentation": "Resources keep the sender's ids, and can't be read back.",
            "security": {"description": "Send an API key as `Authorization: Bearer KEY`."},
            "resource": [
                {"type": "Appointment", "interaction": can("update", "delete"), **taken},
                *({"type": kind, "interaction": can("update"), **taken} for kind in RESOURCES[1:]),
                {
                    "type": "RiskAssessment",
                    "interaction": can("read", "search-type"),
                    "searchParam": searches,
                },
            ],
            "interaction": can("batch", "transaction"),
        }
        return Response(
            {
                "resourceType": "CapabilityStatement",
                "status": "active",
                "date": STATED_ON,
                "kind": "instance",
                "implementation": {"description": "Showup", "url": request.build_absolute_uri(".")},
                "fhirVersion": "4.0.1",
                "format": ["json"],
                "rest": [rest],
            }
        )


urlpatterns = [
    path("metadata", Capabilities.as_view()),
    re_path(r"^RiskAssessment/?$", RiskAssessments.as_view()),
    re_path(r"^RiskAssessment/(?P<pk>[0-9]{1,18})$", RiskAssessments.as_view()),
]
