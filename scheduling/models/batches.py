from datetime import datetime, timedelta
from typing import Self

from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from scheduling.models.sources import Source

# An import that has shown no progress for this long was interrupted.
IMPORT_STALLS_AFTER = timedelta(minutes=2)


class BatchQuerySet(models.QuerySet["Batch"]):
    def feeds(self) -> Self:
        """Deliveries from a source itself that stand."""
        return self.standing().exclude(channel=Batch.Channel.ADMIN).filter(replay_of=None)

    def standing(self) -> Self:
        """Finished, not undone, and with anything accepted."""
        return self.filter(finished_at__isnull=False, undone_at=None).exclude(rejected=F("rows"))

    def loading(self, now: datetime) -> Self:
        return self.filter(
            finished_at=None, undone_at=None, progressed_at__gt=now - IMPORT_STALLS_AFTER
        )

    def with_replays_of(self, batch: "Batch") -> Self:
        return self.filter(Q(pk=batch.pk) | Q(replay_of=batch))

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
    # Entries that were not appointments, such as open slots. They are not among the rows.
    skipped = models.PositiveIntegerField(_("skipped"), default=0)
    # For each check that doubted a row: how many `rows`, and the first few `lines`.
    quality = models.JSONField(default=dict)
    # Of a file that is complete for a window: the bookings that it lacked, and how many of those
    # were too many at once to believe. Null for any other delivery.
    vanished = models.PositiveIntegerField(null=True)
    vanished_en_masse = models.PositiveIntegerField(default=0)
    # How it was read and what its sender was allowed, so that its held rows are replayed alike.
    reading = models.JSONField(default=dict)
    only_clinics = models.JSONField(null=True)
    replay_of = models.ForeignKey("self", models.PROTECT, null=True, related_name="replays")
    undone_at = models.DateTimeField(_("undone"), null=True)
    undone_by = models.CharField(_("undone by"), max_length=200, blank=True)

    objects = BatchQuerySet.as_manager()

    class Meta:
        verbose_name = _("import")
        indexes = [
            models.Index(
                fields=["finished_at"], condition=Q(vanished__isnull=False), name="complete_files"
            )
        ]
        permissions = [("undo_batch", "Can undo an import")]
        constraints = [
            models.CheckConstraint(
                condition=Q(finished_at=None)
                | Q(rows=F("created") + F("updated") + F("unchanged") + F("rejected")),
                name="finished_batch_accounts_for_every_row",
            )
        ]

    def __str__(self) -> str:
        if self.replay_of:
            return _("Held rows of %s") % self.replay_of
        return self.file_name or f"{self.get_channel_display()} {self.pk}"

    @property
    def state(self) -> str:
        if self.undone_at:
            return str(_("Undone"))
        if self.finished_at:
            return str(_("Finished"))
        is_running = self.progressed_at > timezone.now() - IMPORT_STALLS_AFTER
        return str(_("Running") if is_running else _("Interrupted"))


class Footprint(models.Model):
    """What one step of a batch did to one table. It is kept while the batch can be undone."""

    class Action(models.TextChoices):
        ADDED = "added"
        CHANGED = "changed"
        # The batch spoke of these and agreed with them, so they no longer rest on an earlier one.
        RESTATED = "restated"

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="footprints")
    table = models.CharField(max_length=40)
    action = models.CharField(max_length=10, choices=Action)
    # Packed, because a row for each record would double the writes of a large import.
    ids = models.BinaryField()
    # The columns that it overwrote, as Parquet.
    before = models.BinaryField(null=True)
    made_at = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Footprint {self.pk}"
