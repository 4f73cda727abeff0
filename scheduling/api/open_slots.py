from django.utils import timezone
from drf_spectacular.utils import OpenApiExample, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from scheduling.api.fields import Instant
from scheduling.api.parsing import checked, json_of
from scheduling.api.slots import SlotsSerializer, SlotView
from scheduling.models import OpenSlot
from scheduling.models.api_keys import Scope
from scheduling.models.open_slots import STALE_AFTER
from scheduling.open_slots import publish

EXAMPLE = {"clinic": "North", "slots": [{"slot_id": "S-1", "start": "2027-03-18T09:00"}]}


class PublishedSerializer(serializers.Serializer):
    published = serializers.IntegerField()
    open = serializers.IntegerField(help_text="Of those, the ones not past and not booked.")
    stale_at = Instant(help_text="They are not offered after this, unless you send them again.")


class OpenSlots(SlotView):
    scopes = {"PUT": Scope.WRITE_RECORDS}

    @extend_schema(
        "publish_open_slots",
        request=SlotsSerializer,
        responses=PublishedSerializer,
        examples=[OpenApiExample("One free time", EXAMPLE, request_only=True)],
    )
    def put(self, request: Request) -> Response:
        """Replaces a clinic's open slots, which callers offer to a patient who wants to move."""
        sent = checked(SlotsSerializer, json_of(request))
        code = self.clinic_code(sent["clinic"])
        slots = [
            OpenSlot(
                external_id=slot.pop("slot_id"),
                **{name: value for name, value in slot.items() if value is not None},
            )
            for slot in self.read_slots(sent["slots"], code.clinic)
        ]
        for position, slot in enumerate(slots):
            if not slot.start:
                raise ValidationError({f"slots.{position}.start": "Give its time of day."})
        publish(code, slots, by=str(self.key))
        still_open = OpenSlot.objects.filter(clinic_code=code).still_open().count()
        told = {"published": len(slots), "open": still_open}
        return Response(PublishedSerializer(told | {"stale_at": timezone.now() + STALE_AFTER}).data)
