from typing import Self

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from scheduling.digests import digests_of


def key_checks() -> list[str]:
    """Tell one secret key from another, and give none away."""
    return digests_of("key check")


class ErasureQuerySet(models.QuerySet["Erasure"]):
    def under_a_lost_key(self) -> Self:
        """Their patients are no longer recognised, so a source can send them again."""
        return self.filter(readmitted_at=None).exclude(key_check__in=key_checks())


class Erasure(models.Model):
    """That a patient was erased, and how much went. It does not say who they were."""

    erased_at = models.DateTimeField(_("erased"), default=timezone.now)
    erased_by = models.CharField(_("erased by"), max_length=200)
    # By table.
    counts = models.JSONField(default=dict)
    files_left = models.PositiveIntegerField(default=0)
    key_check = models.CharField(max_length=32)
    readmitted_at = models.DateTimeField(_("let back in"), null=True)
    readmitted_by = models.CharField(_("let back in by"), max_length=200, blank=True)

    objects = ErasureQuerySet.as_manager()

    class Meta:
        default_permissions = ["view", "add", "change"]
        verbose_name = _("erasure")
        verbose_name_plural = _("export or erase")

    def __str__(self) -> str:
        return _("Erasure %s") % self.pk

    @property
    def rows(self) -> int:
        return sum(self.counts.values())
