"""Waitlist states, built through the product's own functions."""

from django.test import Client

from interventions.models import FollowUp, FreedSlot, Offer, WaitlistEntry
from interventions.self_service.links import link_for, link_to_offer
from interventions.teams import adopt_new_clinics
from interventions.waitlist.entries import save_entry
from interventions.waitlist.refilling import refill
from scheduling.models import Clinic
from tests.clinic import appointment, patient, send, visit

MONDAY = "2027-03-15 10:00"


def booking(id="a1", who="p1", start=MONDAY, **more):
    usual = {"provider": "Dr Ray", "visit_type": "Review", "duration_minutes": 20}
    return visit(id, who, start, **usual | more)


def waits(who, **wishes):
    send(booking(f"{who}-past", who, "2027-02-01 09:00", status="attended"))
    entry = WaitlistEntry(patient=patient(who), clinic=Clinic.objects.get(name="North"), **wishes)
    save_entry(entry, by="test")
    return entry


def cancel(id="a1", by="patient", **options):
    send({"appointment_id": id, "status": "cancelled", "changed_by": by}, **options)


def offered(state="open"):
    """After a round, who has an offer in this state."""
    assert refill() == 0
    offers = Offer.objects.filter(state=state).order_by("pk")
    return list(offers.values_list("entry__patient__external_id", flat=True))


def freed():
    assert refill() == 0
    return dict(FreedSlot.objects.values_list("appointment__external_id", "state"))


def offer_to(who):
    return Offer.objects.filter(entry__patient__external_id=who).latest("pk")


def to_do():
    return sorted(FollowUp.objects.open().values_list("kind", "patient__external_id"))


def path_of(link):
    return link[link.index("/v/") :]


class Phone(Client):
    """A patient with a link, and no cookies."""

    def __init__(self, link):
        super().__init__(enforce_csrf_checks=True)
        self.home = path_of(link)

    @classmethod
    def about(cls, *ids):
        adopt_new_clinics()
        visits = [appointment(id) for id in ids or ["a1"]]
        return cls(link_for(visits[0].patient, visits))

    @classmethod
    def offered_to(cls, who):
        return cls(link_to_offer(offer_to(who)))

    def reads(self):
        return self.get(self.home).text

    def address(self, page, visit=None):
        return f"{self.home}/{(visit or appointment()).pk}/{page}"

    def taps(self, page, visit=None, **form):
        return self.post(self.address(page, visit), form, follow=True)

    def answers(self, answer):
        return self.post(f"{self.home}/offer", {"answer": answer}, follow=True).text
