"""When bookings and slots end and overlap, in SQL."""

from datetime import timedelta

from django.db.models import (
    DateTimeField,
    DurationField,
    ExpressionWrapper,
    F,
    IntegerField,
    OuterRef,
    Q,
    Value,
)
from django.db.models.functions import Coalesce

# For a subquery whose rows, like the outer query's, have a `start` and an `end`.
OVERLAPS = Q(start__lt=OuterRef("end"), end__gt=OuterRef("start"))


def end_of(start: str = "start", minutes: str | Value = "duration_minutes") -> ExpressionWrapper:
    """One of unknown length takes a minute, so that it still clashes with its own start."""
    known = Coalesce(minutes, 1, output_field=IntegerField())
    length = ExpressionWrapper(known * timedelta(minutes=1), DurationField())
    return ExpressionWrapper(F(start) + length, DateTimeField())
