"""The messages about an offer. Each one's key is the offer's id."""

from collections.abc import Sequence
from datetime import datetime

from django.utils.formats import time_format
from django.utils.translation import gettext_lazy as _

from interventions.messages.kinds import NO_LONGER_DUE, Kind, Obstacle, when
from interventions.models import Message, Offer
from interventions.self_service.links import link_to_offer
from interventions.waitlist.settling import booking_of
from scheduling.models import Appointment
from scheduling.statuses import Status


class AboutAnOffer(Kind):
    """It names no visit, because the slot's appointment is another patient's."""

    # The state in which the offer must still be.
    state: str

    def obstacles(self, messages: Sequence[Message], now: datetime) -> dict[int, Obstacle]:
        offers = Offer.objects.filter(pk__in=[each.key for each in messages]).with_details()
        due = {str(offer.pk) for offer in offers if self.is_due(offer)}
        return {each.pk: NO_LONGER_DUE for each in messages if each.key not in due}

    def is_due(self, offer: Offer) -> bool:
        return offer.state == self.state

    def blanks(self, message: Message, visits: Sequence[Appointment]) -> dict[str, str]:
        offer = _offer(message)
        until = time_format(offer.local_expiry)
        return super().blanks(message, visits) | when([offer.visit]) | {"until": until}

    def link(self, message: Message, visits: Sequence[Appointment]) -> str:
        return link_to_offer(_offer(message), message)


class SlotOffered(AboutAnOffer):
    label = _("Waitlist offer")
    state = Offer.State.OPEN
    examples = {**Kind.examples, "until": "15:30"}
    wording = {
        "subject": _("An appointment has come free"),
        "text": _(
            "{clinic}: a time has come free on {when}. To ask for it, go to {link} by {until}."
        ),
        "neutral_text": _(
            "A time has come free on {when}. To ask for it, go to {link} by {until}."
        ),
    }


class SlotGone(AboutAnOffer):
    label = _("Waitlist offer gone")
    state = Offer.State.GONE
    wording = {
        "subject": _("That appointment is no longer free"),
        "text": _(
            "{clinic}: sorry, {when} is no longer free. You keep your place on the waitlist."
        ),
        "neutral_text": _("Sorry, {when} is no longer free. You keep your place on the waitlist."),
    }


class SlotBooked(AboutAnOffer):
    label = _("Waitlist booking")
    state = Offer.State.BOOKED
    wording = {
        "subject": _("Your appointment is booked"),
        "text": _("{clinic}: you are now booked for {when}. {link}"),
        "neutral_text": _("You are now booked for {when}. {link}"),
    }

    def is_due(self, offer: Offer) -> bool:
        booking = booking_of(offer) if super().is_due(offer) else None
        return bool(booking and booking.status == Status.BOOKED)


def _offer(message: Message) -> Offer:
    return Offer.objects.with_details().get(pk=message.key)
