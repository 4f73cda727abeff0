from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from interventions.models.lists import WorkItem
from scheduling.models import Appointment

LONGEST_REASON = 300


class ListChange(models.Model):
    """Staff overruled the night about one visit. For each visit, the latest change stands."""

    class Kind(models.TextChoices):
        ADDED = "added", _("Added to the list")
        REMOVED = "removed", _("Taken off the list")
        SETTLED = "settled", _("Needs no rebooking")

    appointment = models.ForeignKey(Appointment, models.CASCADE, related_name="list_changes")
    item = models.ForeignKey(WorkItem, models.CASCADE, null=True, related_name="changes")
    kind = models.CharField(_("change"), max_length=10, choices=Kind)
    reason = models.CharField(_("reason"), max_length=LONGEST_REASON)
    made_at = models.DateTimeField(_("when"))
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    replaced_at = models.DateTimeField(_("replaced"), null=True)

    class Meta:
        ordering = ["made_at", "pk"]
        verbose_name = _("list change")
        constraints = [
            models.CheckConstraint(condition=~Q(reason=""), name="list_change_has_a_reason"),
            models.CheckConstraint(
                condition=Q(kind="settled") | Q(item__isnull=False),
                name="call_list_change_names_its_work_item",
            ),
            models.UniqueConstraint(
                fields=["appointment"],
                condition=Q(replaced_at=None),
                name="visit_has_one_standing_list_change",
            ),
        ]

    def __str__(self) -> str:
        return self.get_kind_display()
