"""Records as the schema describes them. Validation is ingest's, the same for every way in."""

from rest_framework import serializers

from scheduling.api.errors import ProblemSerializer
from scheduling.api.fields import Instant, of_columns
from scheduling.columns import COLUMNS, PATIENT_DETAILS
from scheduling.ingest.delivery import RESULTS
from scheduling.kinds import ENGAGEMENT, PATIENTS
from scheduling.models.api_keys import Scope

OF_OUTCOME = ("appointment_id", "status", "changed_at", "changed_by", "arrived_at", "updated_at")
OF_MERGE = ("patient_id", "merged_into")

# It can carry its patient's details, which are read back as the patient's.
SentAppointmentSerializer = of_columns("SentAppointment", COLUMNS)
AppointmentSerializer = of_columns(
    "Appointment", (column for column in COLUMNS if column.name not in PATIENT_DETAILS)
)
OutcomeSerializer = of_columns(
    "Outcome", (column for column in COLUMNS if column.name in OF_OUTCOME), OF_OUTCOME[:2]
)
PatientSerializer = of_columns("Patient", PATIENTS.columns, PATIENTS.required)
MergeSerializer = of_columns(
    "Merge", (column for column in PATIENTS.columns if column.name in OF_MERGE), OF_MERGE
)
EventSerializer = of_columns("Event", ENGAGEMENT.columns, ENGAGEMENT.required)


class ResultSerializer(serializers.Serializer):
    appointment_id = serializers.CharField(allow_null=True)
    patient_id = serializers.CharField(allow_null=True)
    result = serializers.ChoiceField(RESULTS)
    is_held = serializers.BooleanField(
        help_text="Rejected for now, and kept for an administrator to settle. Don't send it again."
    )
    cause = serializers.CharField(
        allow_null=True, help_text="Why it was rejected, or not applied in full."
    )


class ReceiptSerializer(serializers.Serializer):
    rows = serializers.IntegerField()
    created = serializers.IntegerField()
    updated = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    rejected = serializers.IntegerField()
    skipped = serializers.IntegerField(
        help_text="Not appointments, erased or past retention. They are not among the rows."
    )
    held = serializers.IntegerField(help_text="Among those rejected.")
    results = ResultSerializer(many=True, help_text="In the order sent.")


class AllRejectedSerializer(ProblemSerializer, ReceiptSerializer):
    pass


class KeySerializer(serializers.Serializer):
    name = serializers.CharField()
    source = serializers.CharField()  # type: ignore[assignment]
    timezone = serializers.CharField(
        source="source.timezone", help_text="Given to the clinics that you create."
    )
    scopes = serializers.ListField(child=serializers.ChoiceField(Scope.values))
    every_clinic = serializers.BooleanField()
    clinics: serializers.Field = serializers.StringRelatedField(many=True)
    expires_at = Instant(allow_null=True)
    requests_a_minute = serializers.IntegerField()
