from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from scheduling.models.appointments import Appointment
from scheduling.models.batches import IMPORT_STALLS_AFTER, Batch
from scheduling.models.facts import UNCHECKED


class DiaryChangeQuerySet(models.QuerySet["DiaryChange"]):
    def delivered(self) -> Self:
        """Those whose batch has ended. Half a file could lack the patient's past."""
        stalled_before = timezone.now() - IMPORT_STALLS_AFTER
        return self.filter(
            Q(batch__finished_at__isnull=False) | Q(batch__progressed_at__lt=stalled_before)
        )


class DiaryChange(models.Model):
    """A live feed changed a recent or upcoming visit. It is deleted once it has been acted on."""

    appointment = models.ForeignKey(Appointment, models.CASCADE, related_name="+")
    batch = models.ForeignKey(Batch, models.CASCADE, **UNCHECKED)

    objects = DiaryChangeQuerySet.as_manager()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Change {self.pk}"
