from rest_framework import serializers

from interventions.models import WaitlistEntry
from scheduling.api.fields import Strict, narrows
from scheduling.api.paging import PageQuery
from scheduling.columns import LONGEST_TEXT

PRIORITIES = {each.name.lower(): each for each in WaitlistEntry.Priority}


def _code(help: str) -> serializers.CharField:
    return serializers.CharField(
        max_length=LONGEST_TEXT, required=False, allow_null=True, help_text=help
    )


class WishesSerializer(Strict):
    """What is absent is left alone, and null lifts a limit."""

    provider = _code("Your code. Null for anyone.")
    visit_type = _code("Your code. Null for any.")
    duration_minutes = serializers.IntegerField(required=False, allow_null=True)
    priority = serializers.ChoiceField(list(PRIORITIES), required=False)
    waiting_since = serializers.DateField(required=False, help_text="By default, today.")
    weekdays = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=7),
        min_length=1,
        max_length=7,
        required=False,
        help_text="Monday is 1.",
    )
    earliest_time = serializers.TimeField(required=False, allow_null=True)
    latest_time = serializers.TimeField(required=False, allow_null=True)
    first_day = serializers.DateField(required=False, allow_null=True)
    last_day = serializers.DateField(required=False, allow_null=True)
    notice_hours = serializers.IntegerField(required=False)


class NewWaitlistEntrySerializer(WishesSerializer):
    patient_id = serializers.CharField(max_length=LONGEST_TEXT)
    clinic = serializers.CharField(
        max_length=LONGEST_TEXT, allow_blank=True, help_text="Your code."
    )
    instead_of_appointment_id = _code("The visit that an earlier time would replace.")


class WaitlistEntrySerializer(NewWaitlistEntrySerializer):
    waitlist_id = serializers.IntegerField()
    state = serializers.ChoiceField(WaitlistEntry.State.values)


class WaitlistQuery(PageQuery):
    patient_id = narrows("patient__external_id")
    state = serializers.ChoiceField(WaitlistEntry.State.values, required=False)
