"""These describe the API for its schema. Validation is ingest's, the same for every way in."""

from collections.abc import Collection

from rest_framework import serializers

from scheduling.columns import COLUMNS, LONGEST_TEXT, NAMES, Column
from scheduling.ingest.delivery import RESULTS
from scheduling.statuses import ChangedBy

OUTCOME_NEEDS = ["appointment_id", "status"]
OUTCOME_FIELDS = [*OUTCOME_NEEDS, "changed_at", "changed_by", "arrived_at", "updated_at"]


def _field(column: Column, required: bool) -> serializers.Field:
    options: dict = {"help_text": column.help, "required": required, "allow_null": not required}
    match column.kind:
        case "flag":
            return serializers.BooleanField(**options)
        case "amount":
            return serializers.FloatField(min_value=0, max_value=column.most, **options)
        case "number" | "decile":
            return serializers.IntegerField(min_value=0, max_value=column.most, **options)
        case "date":
            return serializers.DateField(**options)
        case "who":
            return serializers.ChoiceField(ChangedBy.values, **options)
    return serializers.CharField(max_length=LONGEST_TEXT, **options)


def _of_columns(name: str, names: Collection[str], required: Collection[str] = ()) -> type:
    fields = {c.name: _field(c, c.name in required) for c in COLUMNS if c.name in names}
    return type(name, (serializers.Serializer,), fields)


AppointmentSerializer = _of_columns("AppointmentSerializer", NAMES)
OutcomeSerializer = _of_columns("OutcomeSerializer", OUTCOME_FIELDS, OUTCOME_NEEDS)


class RecordResultSerializer(serializers.Serializer):
    appointment_id = serializers.CharField(allow_null=True)
    result = serializers.ChoiceField(RESULTS)
    cause = serializers.CharField(
        allow_null=True, help_text="Why it was rejected, or not applied in full."
    )


class ReceiptSerializer(serializers.Serializer):
    rows = serializers.IntegerField()
    created = serializers.IntegerField()
    updated = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    rejected = serializers.IntegerField()
    results = RecordResultSerializer(many=True, help_text="In the order sent.")


class ErrorSerializer(serializers.Serializer):
    detail = serializers.CharField()
