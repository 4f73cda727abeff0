"""What the API's serializers are made of."""

from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from rest_framework import serializers

from scheduling.clock import ALWAYS, FOREVER
from scheduling.columns import LONGEST_TEXT, Column
from scheduling.statuses import ChangedBy


class Strict(serializers.Serializer):
    """A misspelt name is an error. Ignored, a filter would answer with every patient."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := data.keys() - self.fields.keys()):
            known = ", ".join(self.fields) or "none"
            raise serializers.ValidationError({min(unknown)[:40]: [f"Unknown. Known: {known}."]})
        return super().to_internal_value(data)


class Instant(serializers.DateTimeField):
    default_error_messages = {
        "invalid": "Write it like 2027-03-09T14:30:00Z. In an address, a + is written %2B."
    }

    def __init__(self, **options: Any) -> None:
        bounds: Any = [MinValueValidator(ALWAYS), MaxValueValidator(FOREVER)]
        super().__init__(default_timezone=UTC, validators=bounds, **options)

    def enforce_timezone(self, value: datetime) -> datetime:
        if not value.tzinfo:
            self.fail("invalid")
        return super().enforce_timezone(value)


def narrows(lookup: str | None = None, **options: Any) -> serializers.CharField:
    """A query parameter that filters by an id or a code."""
    return serializers.CharField(source=lookup, required=False, max_length=LONGEST_TEXT, **options)


def field_of(column: Column, required: bool = False) -> serializers.Field:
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


def of_columns(
    name: str, columns: Iterable[Column], required: Collection[str] = ()
) -> type[serializers.Serializer]:
    fields = {column.name: field_of(column, column.name in required) for column in columns}
    return type(f"{name}Serializer", (Strict,), fields)
