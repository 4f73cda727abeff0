from datetime import timedelta
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.db.models import Count, Exists, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce
from django.db.models.lookups import GreaterThan
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext_lazy as _

from interventions.models.calls import Intervention
from interventions.models.self_service import OwnAnswer, Via
from interventions.models.waitlist import Offer
from scheduling.models import Appointment, Batch, Clinic, Patient
from scheduling.statuses import Status

OVERDUE_AFTER = timedelta(hours=24)
# How long a change entered in the scheduling system may take to reach its feed.
FEED_LAG = timedelta(hours=1)


class FollowUpQuerySet(models.QuerySet["FollowUp"]):
    def visible_to(self, user: Any) -> Self:
        return self.filter(clinic__in=Clinic.objects.visible_to(user))

    def with_note_for(self, user: Any) -> Self:
        """Adds a `note`. A call's is left out if it was also about a clinic that is not theirs."""
        call = Intervention.objects.visible_to(user).filter(pk=OuterRef("intervention"))
        return self.annotate(note=Coalesce(Subquery(call.values("note")), "details"))

    def tally(self) -> dict[str, int]:
        is_overdue = Q(asked_at__lt=timezone.now() - OVERDUE_AFTER)
        return self.aggregate(all=Count("pk"), overdue=Count("pk", filter=is_overdue))

    def open(self) -> Self:
        """The source owns the diary, so it has the last word on a request.

        One closes itself when the booking changes, and comes back if it was marked as entered
        but a later feed leaves the booking as it was.
        """
        feeds = Batch.objects.feeds().filter(kind=Batch.Kind.APPOINTMENTS)
        later_feed = feeds.filter(
            GreaterThan(Coalesce("extracted_at", "started_at"), OuterRef("closed_at") + FEED_LAG),
            source=Coalesce(
                OuterRef("appointment__source"), OuterRef("offer__slot__appointment__source")
            ),
        )
        still_ahead = Q(appointment__day__gte=timezone.localdate() - timedelta(days=1))
        not_entered = Q(Exists(later_feed), closed_as=FollowUp.Closure.DONE)
        return self.filter(
            Q(appointment=None, closed_at=None)
            | Q(Q(closed_at=None) | (not_entered & still_ahead), appointment__status=Status.BOOKED)
            | Q(not_entered, kind=FollowUp.Kind.BOOK, offer__state=Offer.State.ACCEPTED)
        )


class FollowUp(models.Model):
    """Something that a call, or a patient on their own, left for staff to do."""

    class Kind(models.TextChoices):
        MOVE = "move", _("Move the visit")
        CANCEL = "cancel", _("Enter the cancellation")
        TRANSPORT = "transport", _("Help with transport")
        INTERPRETER = "interpreter", _("Book an interpreter")
        COST = "cost", _("Help with the cost")
        CHILDCARE = "childcare", _("Help with childcare")
        ACCESS = "access", _("Help with access")
        RING = "ring", _("Ring the patient")
        REPLY = "reply", _("Read their text")
        OFFER = "offer", _("Ring to offer a freed slot")
        BOOK = "book", _("Book the freed slot")

    class Closure(models.TextChoices):
        DONE = "done", _("Done")
        DROPPED = "dropped", _("No longer needed")

    patient = models.ForeignKey(Patient, models.CASCADE, related_name="follow_ups")
    asked_at = models.DateTimeField(_("asked"))
    intervention = models.ForeignKey(
        Intervention, models.CASCADE, null=True, related_name="follow_ups"
    )
    own_answer = models.ForeignKey(OwnAnswer, models.CASCADE, null=True, related_name="follow_ups")
    offer = models.ForeignKey(Offer, models.CASCADE, null=True, related_name="follow_ups")
    via = models.CharField(_("from"), max_length=10, choices=Via, blank=True)
    details = models.TextField(_("details"), blank=True)
    kind = models.CharField(_("to do"), max_length=20, choices=Kind)
    clinic = models.ForeignKey(Clinic, models.PROTECT, related_name="+")
    # The visit to move or cancel.
    appointment = models.ForeignKey(
        Appointment, models.CASCADE, null=True, related_name="follow_ups"
    )
    # The open slot that they chose, copied because the source may withdraw it.
    new_slot_id = models.CharField(_("slot id"), max_length=200, blank=True)
    new_start = models.DateTimeField(_("move to"), null=True)
    new_provider = models.CharField(_("with"), max_length=200, blank=True)
    closed_as = models.CharField(_("closed as"), max_length=10, choices=Closure, blank=True)
    closed_at = models.DateTimeField(_("closed"), null=True)
    # Null if no member of staff did, as when the patient changes their mind.
    closed_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )

    # Only after `with_note_for`.
    note: str

    objects = FollowUpQuerySet.as_manager()

    class Meta:
        verbose_name = _("follow-up")
        indexes = [
            models.Index(
                fields=["new_start"], condition=Q(new_start__isnull=False), name="chosen_slots"
            )
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(kind__in=["move", "cancel"], appointment__isnull=False)
                | (~Q(kind__in=["move", "cancel"]) & Q(appointment=None)),
                name="request_names_its_visit",
            ),
            models.CheckConstraint(
                condition=Q(closed_as="", closed_at=None, closed_by=None)
                | Q(closed_as__gt="", closed_at__isnull=False),
                name="closed_follow_up_says_how_and_when",
            ),
        ]

    def __str__(self) -> str:
        return self.get_kind_display()

    @classmethod
    def unfinished_work(cls) -> FollowUpQuerySet:
        """Undoing the import that brought a visit must not lose what its patient asked for."""
        return cls.objects.open()

    @property
    def given_in(self) -> Intervention | OwnAnswer | None:
        return self.intervention or self.own_answer

    @property
    def new_time(self) -> str:
        if not (self.appointment and self.new_start):
            return ""
        when = date_format(self.appointment.local(self.new_start), "D j M Y, H:i")
        return " · ".join(filter(None, [_("To %s") % when, self.new_provider]))

    @property
    def can_reopen(self) -> bool:
        """Not once the waitlist has moved on from it."""
        if self.offer is None or self.kind == self.Kind.RING:
            return True
        return self.kind == self.Kind.BOOK and self.offer.state == Offer.State.ACCEPTED

    @property
    def is_overdue(self) -> bool:
        return timezone.now() - self.asked_at > OVERDUE_AFTER
