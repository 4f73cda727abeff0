from datetime import timedelta
from typing import Self

from django.db import models
from django.db.models import Exists, OuterRef
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from scheduling.models.appointments import Appointment
from scheduling.models.clinics import ClinicCode
from scheduling.spans import OVERLAPS, end_of
from scheduling.statuses import Status

# Long enough for a nightly feed to be late, and too short for it to be missed.
STALE_AFTER = timedelta(hours=30)


class OpenSlotQuerySet(models.QuerySet["OpenSlot"]):
    def still_open(self) -> Self:
        """Fresh, still to come, and not booked according to the diary."""
        now = timezone.now()
        booked = Appointment.objects.annotate(end=end_of()).filter(
            OVERLAPS,
            clinic=OuterRef("clinic_code__clinic"),
            day=OuterRef("day"),
            status=Status.BOOKED,
        )
        # Without a provider, a booking that was there already may be a colleague's.
        booked_since = booked.filter(known_from__gt=OuterRef("published_at"))
        return (
            self.annotate(end=end_of())
            .filter(start__gt=now, published_at__gt=now - STALE_AFTER)
            .exclude(Exists(booked.filter(provider__code__iexact=OuterRef("provider"))))
            .exclude(Exists(booked_since), provider="")
            .exclude(Exists(booked_since.filter(provider=None)))
        )


class OpenSlot(models.Model):
    """A time that a source says can be booked."""

    clinic_code = models.ForeignKey(ClinicCode, models.CASCADE, related_name="+", db_index=False)
    external_id = models.CharField(_("slot id"), max_length=200)
    day = models.DateField(_("day"))
    start = models.DateTimeField(_("start"))
    duration_minutes = models.PositiveSmallIntegerField(_("minutes"), null=True)
    # As text, because a slot can name one that no appointment has yet. Blank means any.
    provider = models.CharField(_("provider"), max_length=200, blank=True)
    visit_type = models.CharField(_("visit type"), max_length=200, blank=True)
    published_at = models.DateTimeField(_("published"))

    objects = OpenSlotQuerySet.as_manager()

    class Meta:
        default_permissions = []
        verbose_name = _("open slot")
        constraints = [
            models.UniqueConstraint(
                fields=["clinic_code", "external_id"], name="slot_is_published_once"
            )
        ]

    def __str__(self) -> str:
        return f"Open slot {self.external_id}"
