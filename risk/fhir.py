"""Scores as FHIR RiskAssessment resources, and the statement of all that /fhir/ can do."""

import re
from collections.abc import Sequence
from typing import Any, cast

import django_filters
from django.shortcuts import get_object_or_404
from django.urls import path, re_path
from django_filters.rest_framework import FilterSet
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from risk.api import Scores
from risk.models import Score
from risk.reasons import Explanation, explain
from scheduling.fhir.elements import Json
from scheduling.fhir.receiving import RESOURCES
from scheduling.fhir.views import SpeaksFhir
from scheduling.ingest import Refused

FHIR_ID = re.compile(r"[A-Za-z0-9.-]{1,64}")
STATED_ON = "2027-01-03"


def risk_assessment(score: Score, explanation: Explanation) -> Json:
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
                "rationale": "; ".join(explanation.reasons),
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


class ReferenceFilter(django_filters.CharFilter):
    def filter(self, scores: Any, value: str) -> Any:
        return super().filter(scores, re.sub(r"^(.*/)?(Patient|Appointment)/", "", value or ""))


class Search(FilterSet):
    patient = ReferenceFilter("appointment__patient__external_id")
    subject = ReferenceFilter("appointment__patient__external_id")
    basis = ReferenceFilter("appointment__external_id")


class RiskAssessments(SpeaksFhir, Scores):
    filterset_class: Any = Search

    def get(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        scores = self.get_queryset().select_related("appointment__patient")
        if "pk" in kwargs:
            return Response(self.resources([get_object_or_404(scores, pk=kwargs["pk"])])[0])
        # Ignoring a misspelt filter would answer with every patient's scores.
        if unknown := request.query_params.keys() - {
            *Search.base_filters,
            "cursor",
            "_format",
            "_count",
        }:
            raise Refused(f"There is no search parameter named {min(unknown)[:40]}.")
        page = self.paginate_queryset(self.filter_queryset(scores)) or []
        base, pager = (
            request.build_absolute_uri(request.path).rstrip("/"),
            cast(Any, self.paginator),
        )
        links = {"self": request.build_absolute_uri(), "next": pager.get_next_link()}
        entries = [
            {
                "fullUrl": f"{base}/{resource['id']}",
                "resource": resource,
                "search": {"mode": "match"},
            }
            for resource in self.resources(page)
        ]
        bundle = {
            "resourceType": "Bundle",
            "type": "searchset",
            "link": [{"relation": name, "url": url} for name, url in links.items() if url],
        }
        return Response(bundle | {"entry": entries} if entries else bundle)

    def resources(self, scores: Sequence[Score]) -> list[Json]:
        explanations = explain(scores)
        return [risk_assessment(score, explanations[score.pk]) for score in scores]


class Capabilities(SpeaksFhir, APIView):
    authentication_classes = permission_classes = ()

    def get(self, request: Request) -> Response:
        def can(*codes: str) -> list[Json]:
            return [{"code": code} for code in codes]

        taken = {"versioning": "no-version", "updateCreate": True}
        searches = [{"name": name, "type": "reference"} for name in Search.base_filters]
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
