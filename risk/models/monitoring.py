from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _


class Checkup(models.Model):
    """How live scoring and its feeds looked at one time."""

    made_at = models.DateTimeField(_("checked"), db_index=True)
    findings = models.JSONField()

    def __str__(self) -> str:
        return f"Check-up at {self.made_at}"


class Alert(models.Model):
    """Raised when a check first fails, and cleared when it passes again. Names no patient."""

    check_name = models.CharField(max_length=200)
    message = models.TextField(_("message"))
    raised_at = models.DateTimeField(_("raised"))
    emailed_at = models.DateTimeField(_("e-mailed"), null=True)
    cleared_at = models.DateTimeField(_("cleared"), null=True)

    class Meta:
        ordering = ["-raised_at"]
        verbose_name = _("alert")
        verbose_name_plural = _("monitoring")
        constraints = [
            models.UniqueConstraint(
                fields=["check_name"], condition=Q(cleared_at=None), name="check_has_one_open_alert"
            )
        ]

    def __str__(self) -> str:
        return self.message
