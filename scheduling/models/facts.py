from datetime import datetime
from typing import Any, ClassVar, Self

from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _


class FactQuerySet(models.QuerySet):
    def known_at(self, moment: datetime) -> Self:
        return self.filter(Q(known_until=None) | Q(known_until__gte=moment), known_from__lt=moment)


class Fact(models.Model):
    """Something we believed for a time. A correction ends that time; it never edits the fact."""

    known_from = models.DateTimeField(_("known from"))
    known_until = models.DateTimeField(_("known until"), null=True, blank=True)

    objects = FactQuerySet.as_manager()

    class Meta:
        abstract = True
        constraints: ClassVar[list[models.BaseConstraint]] = [
            models.CheckConstraint(
                condition=Q(known_until__gte=F("known_from")) | Q(known_until=None),
                name="%(class)s_is_known_before_it_is_superseded",
            )
        ]


# For links from the largest tables to rows that are never deleted. Checking each of them in the
# database would add a third to the time of a first import, and nothing is looked up by them.
UNCHECKED: dict[str, Any] = {"related_name": "+", "db_index": False, "db_constraint": False}
