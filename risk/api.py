from typing import Any

import django_filters
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Exists, OuterRef, QuerySet
from django.urls import path
from django_filters.rest_framework import DjangoFilterBackend, FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response

from risk.models import Score
from risk.reasons import Explanation, explain
from scheduling.api.access import SourceView
from scheduling.clock import ALWAYS, FOREVER


class ScoreSerializer(serializers.ModelSerializer):
    appointment_id = serializers.CharField(source="appointment.external_id")
    day = serializers.DateField(source="appointment.day", help_text="The visit's local date.")
    model = serializers.IntegerField(
        source="model_id", allow_null=True, help_text="Null for the smoothed miss rate."
    )
    no_show_risk = serializers.FloatField(allow_null=True)
    reasons = serializers.SerializerMethodField()
    comes_from = serializers.SerializerMethodField()

    class Meta:
        model = Score
        fields = [
            *("appointment_id", "day", "risk", "no_show_risk", "late_cancellation_risk"),
            *("baseline", "reasons", "comes_from"),
            *("scored_at", "is_replay", "model"),
        ]

    def get_reasons(self, score: Score) -> list[str]:
        return list(self.context["explanations"][score.pk].reasons)

    def get_comes_from(self, score: Score) -> str | None:
        """`patient`, `booking` or `both`. Null if nothing raises the risk."""
        explanation: Explanation = self.context["explanations"][score.pk]
        return explanation.comes_from


class ScoreFilter(FilterSet):
    appointment_id = django_filters.CharFilter("appointment__external_id")
    day = django_filters.DateFilter("appointment__day", input_formats=["%Y-%m-%d"])
    scored_since = django_filters.IsoDateTimeFilter(
        "scored_at",
        lookup_expr="gte",
        validators=[MinValueValidator(ALWAYS), MaxValueValidator(FOREVER)],
    )


class NewestFirst(CursorPagination):
    ordering = "-pk"
    page_size = 100


class Scores(SourceView):
    queryset = Score.objects.none()
    serializer_class = ScoreSerializer
    pagination_class = NewestFirst
    filter_backends = [DjangoFilterBackend]
    filterset_class = ScoreFilter

    def get_queryset(self) -> QuerySet[Score]:
        later = Score.objects.filter(
            appointment=OuterRef("appointment"), scored_at__gt=OuterRef("scored_at")
        )
        return Score.objects.filter(
            ~Exists(later), appointment__source=self.key.source, appointment__is_current=True
        ).select_related("appointment")

    @extend_schema(operation_id="list_scores", responses=ScoreSerializer(many=True))
    def get(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """The latest score for the current slot of each of your appointments, newest first."""
        page = self.paginate_queryset(self.filter_queryset(self.get_queryset())) or []
        scores = ScoreSerializer(page, many=True, context={"explanations": explain(page)})
        self.log_view("Scores, through the API", [score.appointment.patient_id for score in page])
        return self.get_paginated_response(scores.data)


urlpatterns = [path("scores/", Scores.as_view())]
