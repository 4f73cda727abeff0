from typing import Any, Self

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

# A patient's history and baseline look back two years.
FEWEST_MONTHS_OF_VISITS = 24
MOST_MONTHS, MOST_DAYS = 1200, 3650


def _period(label: Any, least: int, most: int, default: int | None, about: Any) -> Any:
    """One with no default may be blank, which keeps the records."""
    return models.PositiveSmallIntegerField(
        label,
        default=default,
        null=default is None,
        blank=default is None,
        validators=[MinValueValidator(least), MaxValueValidator(most)],
        help_text=about,
    )


class Retention(models.Model):
    """How long things are kept. No record of care or of access goes until someone decides."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    visit_months = _period(
        _("visits"),
        *(FEWEST_MONTHS_OF_VISITS, MOST_MONTHS, None),
        _("With their calls, and patients who have nothing newer. The model needs two years."),
    )
    note_months = _period(
        _("notes"),
        *(3, MOST_MONTHS, None),
        _("What staff and patients wrote about finished work. The results of calls stay."),
    )
    score_months = _period(
        _("scores that led to no call"),
        *(6, MOST_MONTHS, 36),
        _("A score behind a call list or a pilot stays as long as its visit."),
    )
    pilot_months = _period(
        _("pilots, after they end"),
        *(12, MOST_MONTHS, None),
        _("Until then, every visit since the pilot began is kept for its report."),
    )
    audit_months = _period(
        _("audit log"),
        *(24, MOST_MONTHS, None),
        _("Ask your data protection officer what the law requires."),
    )
    rejection_days = _period(
        _("rejected rows"),
        *(31, MOST_DAYS, 90),
        _("A held row stays until it has been decided."),
    )
    file_days = _period(
        _("files in watched folders"),
        *(1, MOST_DAYS, 30),
        _("Once they have been imported or refused."),
    )

    class Meta:
        default_permissions = ["view", "change"]
        verbose_name = verbose_name_plural = _("retention")
        constraints = [models.CheckConstraint(condition=Q(id=1), name="there_is_one_schedule")]

    def __str__(self) -> str:
        return str(_("Retention periods"))

    def clean(self) -> None:
        if self.audit_months and self.visit_months and self.audit_months < self.visit_months:
            problem = _("The audit log must last as long as the visits that it is about.")
            raise ValidationError({"audit_months": problem})

    @classmethod
    def current(cls) -> Self:
        return cls.objects.first() or cls()


class Purge(models.Model):
    """One pass over everything that has outlived its period. It can stop and be taken up again."""

    started_at = models.DateTimeField(_("started"), default=timezone.now)
    started_by = models.CharField(_("started by"), max_length=200)
    finished_at = models.DateTimeField(_("finished"), null=True, db_index=True)
    # How many have gone so far, by kind.
    counts = models.JSONField(default=dict)
    # Files that were due, but could not be deleted.
    files_left = models.PositiveIntegerField(default=0)

    class Meta:
        default_permissions = ()
        verbose_name = _("purge")

    def __str__(self) -> str:
        return _("Purge %s") % self.pk


class Governance(Retention):
    """Stands for the page that a privacy or clinical-safety review reads."""

    class Meta:
        proxy = True
        default_permissions = ["view"]
        verbose_name = verbose_name_plural = _("governance")
