from datetime import timedelta
from typing import Any, ClassVar, Self

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from scheduling.models.appointments import Appointment
from scheduling.models.batches import Batch
from scheduling.models.clinics import Clinic
from scheduling.models.facts import Fact, FactQuerySet
from scheduling.statuses import BOOKED


class DisappearanceQuerySet(FactQuerySet):
    def visible_to(self, user: Any) -> Self:
        return self.filter(appointment__clinic__in=Clinic.objects.visible_to(user))

    def open(self) -> Self:
        """Still to come and still booked. Somewhere it is yesterday."""
        upcoming = Q(appointment__day__gte=timezone.now().date() - timedelta(days=1))
        return self.filter(upcoming, known_until=None, appointment__status=BOOKED)


class Disappearance(Fact):
    """A booking that a complete file lacked. It stays booked, but nobody is called about it."""

    appointment = models.ForeignKey(Appointment, models.CASCADE, related_name="disappearances")
    batch = models.ForeignKey(Batch, models.PROTECT, related_name="+")
    # Whoever found that it is still booked. No later file can then make it vanish.
    vouched_by = models.CharField(_("vouched for by"), max_length=200, blank=True)

    objects: ClassVar = DisappearanceQuerySet.as_manager()

    class Meta(Fact.Meta):
        default_permissions = ("view", "change")
        verbose_name = _("vanished booking")

    def __str__(self) -> str:
        return f"Missing from {self.known_from}"
