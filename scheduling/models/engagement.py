from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from scheduling.models.appointments import Appointment
from scheduling.models.patients import Patient
from scheduling.models.stamps import Stamped, StampedQuerySet


class EngagementEvent(Stamped):
    """A dated contact between a patient and the health system."""

    class Kind(models.TextChoices):
        PORTAL_LOGIN = "portal_login", _("Logged in to the portal")
        REMINDER_SENT = "reminder_sent", _("Reminder sent")
        BOUNCED = "bounced", _("Could not be delivered")
        CONFIRMED = "confirmed", _("Confirmed")
        # For a pilot's report alone. No feature reads it.
        DISCHARGED = "discharged", _("Discharged from the service")
        LISTED = "listed", _("Listed for outreach")

    patient = models.ForeignKey(Patient, models.CASCADE, related_name="events")
    appointment = models.ForeignKey(Appointment, models.CASCADE, null=True, related_name="events")
    kind = models.CharField(_("event"), max_length=20, choices=Kind)
    occurred_at = models.DateTimeField(_("when"))
    known_from = models.DateTimeField(_("known from"))

    objects = StampedQuerySet.as_manager()

    class Meta:
        verbose_name = _("engagement event")
        constraints = [
            models.CheckConstraint(
                condition=~Q(kind__in=["confirmed", "listed"]) | Q(appointment__isnull=False),
                name="confirmation_or_listing_names_its_visit",
            ),
            models.UniqueConstraint(
                fields=["appointment"], condition=Q(kind="listed"), name="visit_is_listed_once"
            ),
        ]

    def __str__(self) -> str:
        return self.get_kind_display()
