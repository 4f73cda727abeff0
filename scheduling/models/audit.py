"""Both tables are append-only: see `scheduling.append_only`."""

from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from scheduling.models.patients import Patient


class AuditEntry(models.Model):
    """Who changed something, who saw or exported patient data, and who logged in."""

    class Action(models.TextChoices):
        VIEWED = "viewed", _("Viewed")
        EXPORTED = "exported", _("Exported")
        ADDED = "added", _("Added")
        CHANGED = "changed", _("Changed")
        DELETED = "deleted", _("Deleted")
        LOGGED_IN = "logged_in", _("Logged in")
        LOGGED_OUT = "logged_out", _("Logged out")
        LOGIN_FAILED = "login_failed", _("Login failed")
        LOCKED_OUT = "locked_out", _("Locked out")

    at = models.DateTimeField(_("when"), default=timezone.now)
    actor = models.CharField(_("who"), max_length=200)
    action = models.CharField(_("action"), max_length=20, choices=Action)
    # Never a patient's name: patients are linked, so that erasing one leaves nothing behind.
    what = models.CharField(_("what"), max_length=300)
    # As app_label.model:id.
    subject = models.CharField(max_length=200, blank=True)
    # Each field's old and new value.
    changes = models.JSONField(_("changes"), default=dict)
    patients: "models.ManyToManyField[Patient, AuditedPatient]" = models.ManyToManyField(
        Patient, through="AuditedPatient", related_name="+"
    )
    # Kept here because an export can link to every patient there is.
    patient_count = models.PositiveIntegerField(_("patients"), default=0)
    # Set by a purge. The database lets entries up to this id be deleted, and no others.
    purged_up_to = models.BigIntegerField(null=True)

    class Meta:
        default_permissions = ["view"]
        verbose_name = _("audit entry")
        verbose_name_plural = _("audit log")
        indexes = [
            models.Index(fields=["at", "id"], name="audit_by_time"),
            models.Index(fields=["actor", "at", "id"], name="audit_by_actor"),
            models.Index(fields=["action", "at", "id"], name="audit_by_action"),
            models.Index(fields=["subject"], name="audit_by_subject"),
            models.Index(
                fields=["purged_up_to"], condition=Q(purged_up_to__isnull=False), name="purges"
            ),
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(purged_up_to__lt=F("id")), name="purge_leaves_its_own_entry"
            )
        ]

    def __str__(self) -> str:
        return f"{self.get_action_display()}: {self.what}"


class AuditedPatient(models.Model):
    """Outlives an erased patient, when it holds a number that leads nowhere."""

    entry = models.ForeignKey(AuditEntry, models.DO_NOTHING, related_name="links")
    patient = models.ForeignKey(Patient, models.DO_NOTHING, related_name="+", db_constraint=False)

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return f"Record {self.patient_id} in entry {self.entry_id}"
