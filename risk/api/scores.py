from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from drf_spectacular.utils import extend_schema_view
from rest_framework import serializers

from risk.api.telling import RiskSerializer, tell
from risk.models import Score
from scheduling.api.fields import narrows
from scheduling.api.paging import ListView, PageQuery, lists
from scheduling.models.api_keys import Scope


class ScoreSerializer(RiskSerializer):
    appointment_id = serializers.CharField()
    patient_id = serializers.CharField(allow_null=True)
    day = serializers.DateField(help_text="The visit's local date.")
    is_replay = serializers.BooleanField()


class ScoreQuery(PageQuery):
    appointment_id = narrows("appointment__external_id")
    patient_id = narrows("appointment__patient__external_id")
    day = serializers.DateField(source="appointment__day", required=False)


@extend_schema_view(
    get=lists(
        "list_scores",
        ScoreSerializer,
        ScoreQuery,
        "The latest score for the current slot of each of your appointments, with its reasons.",
    )
)
class Scores(ListView):
    scopes = {"GET": Scope.READ_SCORES}
    query = ScoreQuery

    def allowed(self) -> QuerySet[Score]:
        theirs = Score.objects.filter(self.key.allowed("appointment__"))
        return theirs.select_related("appointment__patient")

    def rows(self, since: datetime | None) -> QuerySet[Score]:
        later = Score.objects.filter(
            appointment=OuterRef("appointment"), scored_at__gt=OuterRef("scored_at")
        )
        return self.allowed().filter(~Exists(later), appointment__is_current=True)

    def newly_allowed(self, visits: QuerySet) -> Q:
        return Q(appointment__in=visits)

    def shown(self, rows: Sequence[Score]) -> list[dict[str, Any]]:
        patients = [score.appointment.patient for score in rows]
        self.log_view("Scores", [patient.pk for patient in patients])
        return [
            {
                "appointment_id": score.appointment.external_id,
                "patient_id": patient.external_id if patient.has_own_id else None,
                "day": score.appointment.day,
                **told,
                "is_replay": score.is_replay,
            }
            for score, patient, told in zip(rows, patients, tell(rows, patients), strict=True)
        ]
