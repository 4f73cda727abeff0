"""What the reports have counted so far. All of it can be deleted, and is then counted again."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from scheduling.models import Clinic


class Tally(models.Model):
    """One clinic's counts for one month. It names no patient."""

    clinic = models.ForeignKey(Clinic, models.CASCADE, related_name="+", db_index=False)
    month = models.DateField()
    # The settings and the last day that it was counted with. Blank until it has been counted.
    basis = models.CharField(max_length=200, blank=True)
    # As CSV, because a page adds up thousands of tallies and Polars reads that in milliseconds.
    visits = models.TextField(blank=True)
    calls = models.TextField(blank=True)

    class Meta:
        default_permissions = []
        verbose_name = _("monthly tally")
        verbose_name_plural = _("monthly tallies")
        constraints = [
            models.UniqueConstraint(fields=["clinic", "month"], name="month_is_tallied_once")
        ]

    def __str__(self) -> str:
        return f"Tally of {self.month:%Y-%m}"


class Watermark(models.Model):
    """How far the diary had got when the tallies were last checked against it. There is one."""

    fed_at = models.DateTimeField(null=True)
    # The highest id in each table.
    last_appointment = models.BigIntegerField()
    last_outcome = models.BigIntegerField()
    last_revision = models.BigIntegerField()
    # The ids of the clinics that had appointments.
    clinics = models.JSONField()

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return f"Checked up to {self.fed_at}"
