from django.db import models
from django.utils.translation import gettext_lazy as _

from interventions.models.calls import Answer
from interventions.models.messages import Message
from interventions.models.waitlist import Offer
from scheduling.models import Appointment, Patient


class Via(models.TextChoices):
    """How a patient told us something with no member of staff between."""

    LINK = "link", _("The patient, by link")
    REPLY = "reply", _("The patient, by text")


class PatientLink(models.Model):
    """Opens a patient's own page, with no login. Only a digest of its secret is kept here."""

    digest = models.CharField(max_length=64, unique=True)
    patient = models.ForeignKey(Patient, models.CASCADE, related_name="links")
    visits = models.ManyToManyField(Appointment, related_name="+")
    offer = models.ForeignKey(Offer, models.CASCADE, null=True, related_name="+")
    # The one that carried it.
    message = models.ForeignKey(Message, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Link {self.pk}"


class OwnAnswer(models.Model):
    """What a patient said about one appointment outside a call."""

    appointment = models.ForeignKey(Appointment, models.CASCADE, related_name="own_answers")
    kind = models.CharField(_("answer"), max_length=20, choices=Answer.Kind)
    via = models.CharField(_("from"), max_length=10, choices=Via)
    made_at = models.DateTimeField(_("when"))

    class Meta:
        ordering = ["made_at", "pk"]
        default_permissions = ()

    def __str__(self) -> str:
        return self.get_kind_display()
