"""A patient's page about a slot that has come free."""

from django.http import HttpResponse

from interventions.models import Offer, WaitlistEntry
from interventions.models.self_service import Via
from interventions.self_service.answers import actor, latest_slot
from interventions.self_service.opening import Opened, by_link
from interventions.self_service.showing import Slot
from interventions.waitlist import offers
from interventions.waitlist.entries import leave
from scheduling.statuses import Status


def show_offer(opened: Opened, offer: Offer) -> HttpResponse:
    entry = offer.entry
    kept = latest_slot(entry.instead_of) if entry.instead_of else None
    is_theirs = kept and kept.patient.person_id == entry.patient.person_id
    has_lapsed = offer.state == Offer.State.OPEN and not offer.is_open
    return opened.show(
        "offer",
        offer=offer,
        state=Offer.State.LAPSED if has_lapsed else offer.state,
        slot=Slot(offer.visit),
        # It ends a sentence, which has its own full stop.
        closing_time=Slot(offer.visit).on_the_clock(offer.expires_at).removesuffix("."),
        kept=Slot(kept) if kept and is_theirs and kept.status == Status.BOOKED else None,
        is_waiting=entry.state == WaitlistEntry.State.WAITING,
        is_being_booked=offers.is_being_booked(offer),
    )


@by_link
def answer(opened: Opened) -> HttpResponse:
    """Whatever comes of it, the page then says how things stand."""
    if offer := opened.link.offer:
        match opened.request.POST.get("answer"):
            case "accept":
                offers.accept(offer, via=Via.LINK)
            case "decline":
                offers.decline(offer, via=Via.LINK)
            case "leave":
                leave(offer.entry, by=actor(Via.LINK))
    return opened.go_home()
