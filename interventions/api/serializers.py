from rest_framework import serializers

from interventions.models import Answer, Barrier, Intervention
from interventions.queues import CALL_QUEUES
from risk.api.telling import RiskSerializer
from scheduling.api.fields import Instant, Strict
from scheduling.columns import LONGEST_TEXT

MOST_ANSWERS = 100


class PhoneSerializer(serializers.Serializer):
    number = serializers.CharField()
    is_carers = serializers.BooleanField(help_text="It is a carer's or guardian's.")


class ListedPatientSerializer(serializers.Serializer):
    patient_id = serializers.CharField(allow_null=True)
    given_name = serializers.CharField(allow_null=True)
    family_name = serializers.CharField(allow_null=True)
    birth_date = serializers.DateField(allow_null=True)
    language = serializers.CharField(allow_null=True)
    interpreter = serializers.BooleanField(allow_null=True)
    carer_name = serializers.CharField(allow_null=True)
    phones = PhoneSerializer(many=True, help_text="Best first, without those found to be wrong.")


class ListedVisitSerializer(serializers.Serializer):
    appointment_id = serializers.CharField()
    clinic_name = serializers.CharField()
    start = serializers.CharField(help_text="With the clinic's offset, or a date alone.")
    score = RiskSerializer(allow_null=True, help_text="Null if staff listed it before any score.")


class WorkItemSerializer(serializers.Serializer):
    work_item = serializers.IntegerField()
    queue = serializers.ChoiceField([str(queue) for queue in CALL_QUEUES])
    state = serializers.ChoiceField(["ready", "resting", "being_called"])
    attempts = serializers.IntegerField()
    retry_at = Instant(allow_null=True, help_text="When a resting item is ready again.")
    claimed_until = Instant(allow_null=True)
    patient = ListedPatientSerializer()
    visits = ListedVisitSerializer(many=True, help_text="Soonest first.")


class WorklistSerializer(serializers.Serializer):
    team = serializers.IntegerField(source="team_id")
    name = serializers.CharField(source="team.name")
    timezone = serializers.CharField(source="team.timezone")
    list_day = serializers.DateField(help_text="The working day that the list is for.")
    published_at = Instant()


class WorklistsSerializer(serializers.Serializer):
    results = WorklistSerializer(many=True)


class WorklistWithItemsSerializer(WorklistSerializer):
    items = WorkItemSerializer(many=True, help_text="Outreach first, each queue by priority.")


class CallerSerializer(Strict):
    caller = serializers.CharField(
        max_length=40, help_text="Who is calling, as our staff will see it. One name a person."
    )


class AnswerSerializer(Strict):
    appointment_id = serializers.CharField(max_length=LONGEST_TEXT)
    answer = serializers.ChoiceField(Answer.Kind.values)


class BarrierSerializer(Strict):
    kind = serializers.ChoiceField(Barrier.Kind.values)
    help = serializers.ChoiceField(Barrier.Help.values)


class CallSerializer(CallerSerializer):
    call_id = serializers.CharField(
        max_length=LONGEST_TEXT, help_text="Your id for this attempt. Sent again, it counts once."
    )
    work_item = serializers.IntegerField(min_value=1, max_value=2**53)
    result = serializers.ChoiceField(Intervention.Result.values)
    phone = serializers.CharField(
        required=False,
        allow_null=True,
        max_length=LONGEST_TEXT,
        help_text="As listed. Without it, the first.",
    )
    answers = serializers.ListField(child=AnswerSerializer(), default=list, max_length=MOST_ANSWERS)
    barriers = serializers.ListField(
        child=BarrierSerializer(), default=list, max_length=len(Barrier.Kind)
    )
    call_back_at = Instant(required=False, allow_null=True)
    note = serializers.CharField(default="", allow_blank=True, max_length=2000)
    do_not_call_again = serializers.BooleanField(default=False)


class RecordedSerializer(serializers.Serializer):
    call_id = serializers.CharField()
    work_item = serializers.IntegerField()
    recorded_at = Instant()
    is_done = serializers.BooleanField(help_text="The item needs no more calls.")
    retry_at = Instant(allow_null=True)
