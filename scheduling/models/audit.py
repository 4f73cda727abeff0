from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from scheduling.models.patients import Patient


class AuditEntry(models.Model):
    """Who changed something, or who saw or exported patient data."""

    class Action(models.TextChoices):
        VIEWED = "viewed", _("Viewed")
        EXPORTED = "exported", _("Exported")
        ADDED = "added", _("Added")
        CHANGED = "changed", _("Changed")
        DELETED = "deleted", _("Deleted")

    at = models.DateTimeField(_("when"), default=timezone.now, db_index=True)
    actor = models.CharField(_("who"), max_length=200)
    action = models.CharField(_("action"), max_length=20, choices=Action)
    # Never a patient's name: patients are linked, so that erasing one leaves nothing behind.
    what = models.CharField(_("what"), max_length=300)
    # As app_label.model:id.
    subject = models.CharField(max_length=200, blank=True, db_index=True)
    # Each field's old and new value.
    changes = models.JSONField(_("changes"), default=dict)
    patients = models.ManyToManyField(Patient, related_name="+", db_constraint=False)

    class Meta:
        default_permissions = ["view"]
        verbose_name = _("audit entry")
        verbose_name_plural = _("audit log")

    def __str__(self) -> str:
        return f"{self.get_action_display()}: {self.what}"
