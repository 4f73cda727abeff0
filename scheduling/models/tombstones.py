"""What ingest must not bring back. Whatever erases or purges writes it down here."""

from datetime import date

from django.db import models
from django.db.models import Q

from scheduling.models.sources import Source


class Tombstone(models.Model):
    """A keyed digest of a source's id for a patient or visit that has gone."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=32, db_index=True)
    # Its number. Null for a patient who was purged, and whom a new booking brings back.
    erasure = models.BigIntegerField(null=True, db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Tombstone {self.pk}"


class DiaryStart(models.Model):
    """Earlier visits are past their retention period. With no row, all are wanted."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    first_day = models.DateField()

    class Meta:
        default_permissions = ()
        constraints = [models.CheckConstraint(condition=Q(id=1), name="diary_starts_once")]

    def __str__(self) -> str:
        return f"Diary from {self.first_day}"

    @classmethod
    def move_to(cls, first_day: date | None) -> None:
        if first_day:
            cls.objects.update_or_create({"first_day": first_day}, pk=1)
        else:
            cls.objects.all().delete()
