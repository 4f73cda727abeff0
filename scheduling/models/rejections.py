from datetime import datetime
from typing import Self

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from scheduling.models.batches import Batch


class RejectionQuerySet(models.QuerySet["Rejection"]):
    def unsettled(self) -> Self:
        return self.filter(is_held=True, settled_at=None)

    def waiting(self) -> Self:
        """For someone to decide."""
        return self.unsettled().filter(state=Rejection.State.WAITING)

    def queued(self) -> Self:
        return self.unsettled().filter(state=Rejection.State.QUEUED)

    def casting_doubt_at(self, moment: datetime) -> Self:
        """Rows whose status we couldn't read, and that were then the last word on their visit."""
        return self.exclude(unknown_status="").filter(
            Q(settled_at=None) | Q(settled_at__gte=moment),
            Q(overtaken_at=None) | Q(overtaken_at__gte=moment),
            is_held=True,
            batch__started_at__lt=moment,
        )


class Rejection(models.Model):
    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        QUEUED = "queued", _("About to be replayed")
        REPLAYED = "replayed", _("Replayed")
        DISMISSED = "dismissed", _("Dismissed")
        SUPERSEDED = "superseded", _("Superseded by a later row")
        WITHDRAWN = "withdrawn", _("Its import was undone")

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="rejections")
    line = models.PositiveIntegerField(_("line"))
    cause = models.TextField(_("cause"))
    row = models.JSONField(_("row"))
    is_held = models.BooleanField(
        _("held for review"),
        help_text=_("Readable, but its status is unknown or it is at odds with what we hold."),
    )

    # The rest is for held rows alone.
    state = models.CharField(_("review"), max_length=10, choices=State, blank=True)
    external_id = models.CharField(_("appointment id"), max_length=200, blank=True)
    # The value that it waits for: its own, or that of the row which books its visit.
    unknown_status = models.CharField(_("unknown status"), max_length=200, blank=True)
    digest = models.CharField(max_length=32, blank=True)
    # Its update time, else its file's extraction time, else its arrival.
    written_at = models.DateTimeField(null=True)
    # When a newer row gave its visit a status.
    overtaken_at = models.DateTimeField(null=True)
    settled_at = models.DateTimeField(_("settled"), null=True)
    settled_by = models.CharField(_("settled by"), max_length=200, blank=True)

    objects = RejectionQuerySet.as_manager()

    class Meta:
        verbose_name = _("rejected row")
        indexes = [
            models.Index(fields=["external_id"], condition=Q(is_held=True), name="held_rows"),
            models.Index(
                fields=["state"], condition=Q(is_held=True, settled_at=None), name="unsettled_rows"
            ),
        ]

    def __str__(self) -> str:
        return _("Line %s") % self.line


class HeldRow(Rejection):
    """Stands for the page on which held rows are reviewed."""

    class Meta:
        proxy = True
        default_permissions = ("view", "change")
        verbose_name = _("held row")
