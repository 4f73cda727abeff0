from datetime import timedelta
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.db.models import Count, Exists, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce
from django.db.models.lookups import GreaterThan
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from interventions.models.calls import Intervention
from scheduling.models import Appointment, Batch, Clinic
from scheduling.statuses import Status

OVERDUE_AFTER = timedelta(hours=24)
# How long a change entered in the scheduling system may take to reach its feed.
FEED_LAG = timedelta(hours=1)


class FollowUpQuerySet(models.QuerySet["FollowUp"]):
    def visible_to(self, user: Any) -> Self:
        return self.filter(clinic__in=Clinic.objects.visible_to(user))

    def with_note_for(self, user: Any) -> Self:
        """Adds the call's `note`, unless the call was also about a clinic that is not theirs."""
        call = Intervention.objects.visible_to(user).filter(pk=OuterRef("intervention"))
        return self.annotate(note=Subquery(call.values("note")))

    def tally(self) -> dict[str, int]:
        is_overdue = Q(intervention__made_at__lt=timezone.now() - OVERDUE_AFTER)
        return self.aggregate(all=Count("pk"), overdue=Count("pk", filter=is_overdue))

    def open(self) -> Self:
        """The source owns the diary, so it has the last word on a request.

        One closes itself when the booking changes, and comes back if it was marked as entered
        but a later feed leaves the booking as it was.
        """
        feeds = Batch.objects.feeds().filter(kind=Batch.Kind.APPOINTMENTS)
        later_feed = feeds.filter(
            GreaterThan(Coalesce("extracted_at", "started_at"), OuterRef("closed_at") + FEED_LAG),
            source=OuterRef("appointment__source"),
        )
        still_ahead = Q(appointment__day__gte=timezone.localdate() - timedelta(days=1))
        not_entered = Q(Exists(later_feed), still_ahead, closed_as=FollowUp.Closure.DONE)
        return self.filter(
            Q(appointment=None, closed_at=None)
            | Q(Q(closed_at=None) | not_entered, appointment__status=Status.BOOKED)
        )


class FollowUp(models.Model):
    """Something that a call left for staff to do."""

    class Kind(models.TextChoices):
        MOVE = "move", _("Move the visit")
        CANCEL = "cancel", _("Enter the cancellation")
        TRANSPORT = "transport", _("Help with transport")
        INTERPRETER = "interpreter", _("Book an interpreter")
        COST = "cost", _("Help with the cost")
        CHILDCARE = "childcare", _("Help with childcare")
        ACCESS = "access", _("Help with access")

    class Closure(models.TextChoices):
        DONE = "done", _("Done")
        DROPPED = "dropped", _("No longer needed")

    intervention = models.ForeignKey(Intervention, models.CASCADE, related_name="follow_ups")
    kind = models.CharField(_("to do"), max_length=20, choices=Kind)
    clinic = models.ForeignKey(Clinic, models.PROTECT, related_name="+")
    # The visit to move or cancel.
    appointment = models.ForeignKey(
        Appointment, models.CASCADE, null=True, related_name="follow_ups"
    )
    closed_as = models.CharField(_("closed as"), max_length=10, choices=Closure, blank=True)
    closed_at = models.DateTimeField(_("closed"), null=True)
    closed_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )

    # Only after `with_note_for`.
    note: str | None

    objects = FollowUpQuerySet.as_manager()

    class Meta:
        verbose_name = _("follow-up")
        constraints = [
            models.CheckConstraint(
                condition=Q(kind__in=["move", "cancel"], appointment__isnull=False)
                | (~Q(kind__in=["move", "cancel"]) & Q(appointment=None)),
                name="request_names_its_visit",
            ),
            models.CheckConstraint(
                condition=Q(closed_as="", closed_at=None, closed_by=None)
                | Q(closed_as__gt="", closed_at__isnull=False, closed_by__isnull=False),
                name="closed_follow_up_says_how_when_and_by_whom",
            ),
        ]

    def __str__(self) -> str:
        return self.get_kind_display()

    @property
    def is_overdue(self) -> bool:
        return timezone.now() - self.intervention.made_at > OVERDUE_AFTER
