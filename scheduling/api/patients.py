"""Patients, and merges of their records."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from scheduling.api.access import SourceView
from scheduling.api.fields import narrows
from scheduling.api.paging import ListView, PageQuery, lists
from scheduling.api.sending import SendView, sends
from scheduling.api.serializers import MergeSerializer, PatientSerializer
from scheduling.columns import PATIENT_DETAILS
from scheduling.kinds import PATIENTS
from scheduling.models import Patient
from scheduling.models.api_keys import Scope


class PatientQuery(PageQuery):
    patient_id = narrows("external_id")


@extend_schema_view(
    get=lists("list_patients", PatientSerializer, PatientQuery, "Your records of patients."),
    post=sends(
        "upsert_patients",
        PatientSerializer,
        "Creates or updates patients by your ids. A field that is absent is left alone.",
        {"patient_id": "P-1", "family_name": "Ashwick", "phone": "+44 7700 900123"},
    ),
)
class Patients(ListView, SendView):
    scopes = {"GET": Scope.READ_RECORDS, "POST": Scope.WRITE_RECORDS}
    kind, sent, query = PATIENTS, PatientSerializer, PatientQuery

    def rows(self, since: datetime | None) -> QuerySet:
        return self.key.patients()

    def newly_allowed(self, visits: QuerySet) -> Q:
        return Q(pk__in=visits.values("patient"))

    def shown(self, rows: Sequence[Patient]) -> list[dict[str, Any]]:
        return _as_held(self, rows)


class OnePatient(SourceView):
    scopes = {"GET": Scope.READ_RECORDS}

    @extend_schema("read_patient", responses=PatientSerializer)
    def get(self, request: Request, patient_id: str) -> Response:
        """Your record of the patient, as we hold it."""
        if not (patient := self.key.patients().filter(external_id=patient_id).first()):
            raise NotFound("There is no patient with this id.")
        return Response(_as_held(self, [patient])[0])


@extend_schema_view(
    post=sends(
        "merge_patients",
        MergeSerializer,
        "Joins two records of one person, and their histories. An administrator can undo it.",
        {"patient_id": "P-2", "merged_into": "P-1"},
    )
)
class Merges(SendView):
    scopes = {"POST": Scope.WRITE_RECORDS}
    kind, sent = PATIENTS, MergeSerializer


def _as_held(view: SourceView, patients: Sequence[Patient]) -> list[dict[str, Any]]:
    view.log_view("Patients", [patient.pk for patient in patients])
    # A merge can lead to another source's record, whose id is not this partner's to know.
    survivors = view.key.patients().filter(pk__in={patient.survivor_id for patient in patients})
    ids: dict[int | None, str] = dict(survivors.values_list("pk", "external_id"))
    return [
        {
            "patient_id": patient.external_id,
            **{name: _or_null(getattr(patient, name)) for name in PATIENT_DETAILS},
            "merged_into": ids.get(patient.survivor_id),
        }
        for patient in patients
    ]


def _or_null(value: Any) -> Any:
    return None if value == "" else value
