"""What a partner is told about a score."""

from collections.abc import Sequence
from typing import Any

from django.db.models import F, Q
from rest_framework import serializers

from risk.models import Score
from risk.reasons import Explanation, explain
from scheduling.api.fields import Instant
from scheduling.models import Patient, PatientMerge

WITHHELD = Explanation([], None)


class RiskSerializer(serializers.Serializer):
    risk = serializers.FloatField(help_text="The probability of a miss, from 0 to 1.")
    no_show_risk = serializers.FloatField(allow_null=True)
    late_cancellation_risk = serializers.FloatField(allow_null=True)
    baseline = serializers.FloatField(allow_null=True, help_text="How often this patient misses.")
    reasons = serializers.ListField(child=serializers.CharField(), help_text="Strongest first.")
    comes_from = serializers.ChoiceField(["patient", "booking", "both"], allow_null=True)
    scored_at = Instant()
    model = serializers.IntegerField(allow_null=True, help_text="Null for the smoothed miss rate.")


def tell(scores: Sequence[Score], patients: Sequence[Patient | None]) -> list[dict[str, Any]]:
    """Each score, for its patient's own source.

    Where a merge has ever reached another source's record, the reasons and the baseline would
    describe that source's visits, and are withheld.
    """
    explanations, shared = explain(scores), _people_in_several_sources(patients)
    told = []
    for score, patient in zip(scores, patients, strict=True):
        is_shared = patient is not None and patient.person_id in shared
        explanation = WITHHELD if is_shared else explanations[score.pk]
        told.append(
            {
                "risk": score.risk,
                "no_show_risk": score.no_show_risk,
                "late_cancellation_risk": score.late_cancellation_risk,
                "baseline": None if is_shared else score.baseline,
                "reasons": explanation.reasons,
                "comes_from": explanation.comes_from,
                "scored_at": score.scored_at,
                "model": score.model_id,
            }
        )
    return told


def _people_in_several_sources(patients: Sequence[Patient | None]) -> set[int]:
    records = Patient.objects.of_people(patient.person_id for patient in patients if patient)
    merges = PatientMerge.objects.filter(Q(duplicate__in=records) | Q(survivor__in=records))
    across = merges.exclude(duplicate__source=F("survivor__source"))
    return {
        record.person_id
        for merge in across.select_related("duplicate", "survivor")
        for record in (merge.duplicate, merge.survivor)
    }
