"""When a row was last written, so that a partner can ask for what has changed."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, TypeVar

from django.db import models, transaction
from django.utils import timezone

# Setting these changes nothing that a partner can read.
BOOKKEEPING = {"id", "as_of"}
Row = TypeVar("Row", bound="Stamped")


class StampedQuerySet(models.QuerySet[Row]):
    def update(self, **values: Any) -> int:
        # SQLite may wait for its write lock, and the time must be taken after that.
        with transaction.atomic(savepoint=False):
            return super().update(**values | Stamped.stamp_for(values))


class Stamped(models.Model):
    """Stamped by `save`, by `bulk`, and by `update` if its manager is a `StampedQuerySet`'s."""

    stored_at = models.DateTimeField(auto_now=True, db_index=True)

    class Meta:
        abstract = True

    @staticmethod
    def stamp_for(fields: Iterable[str]) -> dict[str, datetime]:
        return {} if BOOKKEEPING.issuperset(fields) else {"stored_at": timezone.now()}
