from typing import Any

from django.utils import timezone
from drf_spectacular.utils import OpenApiExample, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from risk.better_times import MATTERS_FROM, rank_times
from scheduling.api.parsing import checked, json_of
from scheduling.api.slots import SlotsSerializer, SlotView
from scheduling.columns import LONGEST_TEXT
from scheduling.models import Appointment
from scheduling.models.api_keys import Scope
from scheduling.statuses import Status

EXAMPLE = {
    "patient_id": "P-1",
    "clinic": "North",
    "slots": [
        {"slot_id": "S-1", "start": "2027-03-18T08:00"},
        {"slot_id": "S-2", "start": "2027-03-19T14:00"},
    ],
}


class OfferSerializer(SlotsSerializer):
    patient_id = serializers.CharField(max_length=LONGEST_TEXT, required=False)
    appointment_id = serializers.CharField(
        max_length=LONGEST_TEXT, required=False, help_text="The visit to move, in place of that."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("patient_id" in attrs) == ("appointment_id" in attrs):
            raise ValidationError("Give either patient_id or appointment_id.")
        return attrs


class RankedSlotSerializer(serializers.Serializer):
    slot_id = serializers.CharField(source="slot.slot_id")
    chance = serializers.FloatField(help_text="Of attending, from 0 to 1.")
    rank = serializers.IntegerField(help_text="By chance, 1 being the best. Near ties go by time.")
    is_soonest = serializers.BooleanField()
    is_clearly_better = serializers.BooleanField(
        help_text=f"Than the soonest, by {MATTERS_FROM} points or more."
    )


class RankingSerializer(serializers.Serializer):
    patient_is_known = serializers.BooleanField(help_text="If not, they were scored as new.")
    differences_matter = serializers.BooleanField(help_text="If not, any slot is as good.")
    slots = RankedSlotSerializer(many=True, help_text="Every one that was sent, soonest first.")


class BetterTimes(SlotView):
    scopes = {"POST": Scope.READ_SCORES}

    @extend_schema(
        "rank_slots",
        request=OfferSerializer,
        responses=RankingSerializer,
        examples=[OpenApiExample("Two times to offer", EXAMPLE, request_only=True)],
    )
    def post(self, request: Request) -> Response:
        """Ranks slots by this patient's chance of attending. Nothing is stored."""
        asked = checked(OfferSerializer, json_of(request))
        clinic = self.clinic_code(asked["clinic"]).clinic
        slots = self.read_slots(asked["slots"], clinic)
        moving = self.booked(asked["appointment_id"]) if "appointment_id" in asked else None
        named = self.key.patients().filter(external_id=asked.get("patient_id"))
        patient = moving.patient_id if moving else named.values_list("pk", flat=True).first()
        ranking = rank_times(
            {"clinic": clinic.pk, "patient": patient}, slots, timezone.now(), moving
        )
        self.log_view("Better times", [patient] if patient else [])
        told = {"patient_is_known": patient is not None, "slots": ranking.times}
        told |= {"differences_matter": ranking.differences_matter}
        return Response(RankingSerializer(told).data)

    def booked(self, id: str) -> Appointment:
        visit = self.key.appointments().filter(external_id=id, status=Status.BOOKED).first()
        if not visit:
            raise ValidationError({"appointment_id": "This key has no booked visit with that id."})
        return visit
