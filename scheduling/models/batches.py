from datetime import timedelta
from typing import Self

from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _

from scheduling.models.sources import Source

# An import that has shown no progress for this long was interrupted.
IMPORT_STALLS_AFTER = timedelta(minutes=2)


class BatchQuerySet(models.QuerySet["Batch"]):
    def feeds(self) -> Self:
        """Finished deliveries from a source itself of which anything was accepted."""
        finished = self.exclude(channel=Batch.Channel.ADMIN).exclude(finished_at=None)
        return finished.exclude(rejected=F("rows"))

    def last_feed(self) -> "Batch | None":
        return self.feeds().filter(kind=Batch.Kind.APPOINTMENTS).order_by("progressed_at").last()


class Batch(models.Model):
    """One delivery of records, and who made it. Every fact from a source points to its batch."""

    class Channel(models.TextChoices):
        FILE = "file", _("File")
        API = "api", _("API")
        FHIR = "fhir", _("FHIR")
        HL7 = "hl7", _("HL7 v2")
        ADMIN = "admin", _("Admin form")

    class Kind(models.TextChoices):
        APPOINTMENTS = "appointments", _("Appointments")
        PATIENTS = "patients", _("Patients")
        EVENTS = "events", _("Engagement events")

    source = models.ForeignKey(Source, models.PROTECT, related_name="batches")
    kind = models.CharField(_("records"), max_length=20, choices=Kind, default=Kind.APPOINTMENTS)
    channel = models.CharField(_("channel"), max_length=10, choices=Channel)
    actor = models.CharField(_("by"), max_length=200)
    file_name = models.CharField(_("file"), max_length=255, blank=True)
    is_history = models.BooleanField(_("history"))
    extracted_at = models.DateTimeField(_("extracted"), null=True)
    started_at = models.DateTimeField(_("started"))
    progressed_at = models.DateTimeField(_("last progress"), db_index=True)
    finished_at = models.DateTimeField(_("finished"), null=True)
    rows = models.PositiveIntegerField(_("rows"))
    created = models.PositiveIntegerField(_("created"), default=0)
    updated = models.PositiveIntegerField(_("updated"), default=0)
    unchanged = models.PositiveIntegerField(_("unchanged"), default=0)
    rejected = models.PositiveIntegerField(_("rejected"), default=0)

    objects = BatchQuerySet.as_manager()

    class Meta:
        verbose_name = _("import")
        constraints = [
            models.CheckConstraint(
                condition=Q(finished_at=None)
                | Q(rows=F("created") + F("updated") + F("unchanged") + F("rejected")),
                name="finished_batch_accounts_for_every_row",
            )
        ]

    def __str__(self) -> str:
        return self.file_name or f"{self.get_channel_display()} {self.pk}"


class Rejection(models.Model):
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="rejections")
    line = models.PositiveIntegerField(_("line"))
    cause = models.TextField(_("cause"))
    row = models.JSONField(_("row"))
    is_held = models.BooleanField(
        _("held for review"), help_text=_("Readable, but at odds with what we hold.")
    )

    class Meta:
        verbose_name = _("rejected row")

    def __str__(self) -> str:
        return _("Line %s") % self.line
