from typing import Any, Self
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext_lazy as _

from interventions.models.lists import WorkItem
from scheduling.models import Appointment, Clinic, Patient


class InterventionQuerySet(models.QuerySet["Intervention"]):
    def standing(self) -> Self:
        return self.filter(undone_at=None)

    def visible_to(self, user: Any) -> Self:
        """A note can be about any of a call's clinics, so it takes access to all of them."""
        clinics = Intervention.clinics.through.objects.filter(intervention=OuterRef("pk"))
        return self.filter(~Exists(clinics.exclude(clinic__in=Clinic.objects.visible_to(user))))


class Intervention(models.Model):
    """One call with a patient, or one attempt at it. Undoing it marks it, and removes nothing."""

    class Result(models.TextChoices):
        REACHED = "reached", _("Reached")
        CALL_BACK = "call_back", _("Call back")
        VOICEMAIL = "voicemail", _("Left a voicemail")
        NO_ANSWER = "no_answer", _("No answer")
        WRONG_NUMBER = "wrong_number", _("Wrong number")

    # Made with the form, so that a form sent twice counts once.
    key = models.UUIDField(unique=True, default=uuid4, editable=False)
    patient = models.ForeignKey(Patient, models.CASCADE, related_name="interventions")
    clinics = models.ManyToManyField(Clinic, related_name="+")
    # Null for a patient who was on no list, such as one who rang back or is being rebooked.
    item = models.ForeignKey(WorkItem, models.CASCADE, null=True, related_name="interventions")
    is_inbound = models.BooleanField(_("they rang us"), default=False)
    result = models.CharField(_("result"), max_length=20, choices=Result)
    phone = models.CharField(_("number"), max_length=200, blank=True)
    call_back_at = models.DateTimeField(_("call back at"), null=True)
    note = models.TextField(_("note"), blank=True)
    # When the caller claimed the patient, if they did.
    started_at = models.DateTimeField(_("started"), null=True)
    made_at = models.DateTimeField(_("when"), db_index=True)
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    undone_at = models.DateTimeField(_("undone"), null=True)

    objects = InterventionQuerySet.as_manager()

    class Meta:
        ordering = ["made_at", "pk"]
        verbose_name = _("call")
        constraints = [
            models.CheckConstraint(
                condition=Q(result="call_back", call_back_at__isnull=False)
                | (~Q(result="call_back") & Q(call_back_at=None)),
                name="call_back_has_a_time",
            )
        ]

    def __str__(self) -> str:
        return self.get_result_display()


class Answer(models.Model):
    """What a patient who was reached said about one appointment."""

    class Kind(models.TextChoices):
        CONFIRMED = "confirmed", _("Confirmed")
        MOVE = "move", _("Wants to move")
        CANCEL = "cancel", _("Cancelled")

    intervention = models.ForeignKey(
        Intervention, models.CASCADE, related_name="answers", db_index=False
    )
    appointment = models.ForeignKey(Appointment, models.CASCADE, related_name="answers")
    kind = models.CharField(_("answer"), max_length=20, choices=Kind)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["intervention", "appointment"], name="call_has_one_answer_a_visit"
            )
        ]

    def __str__(self) -> str:
        return self.get_kind_display()


class Barrier(models.Model):
    """Something that a patient said makes it hard to come, and what was done about it."""

    class Kind(models.TextChoices):
        TRANSPORT = "transport", _("Transport")
        INTERPRETER = "interpreter", _("Interpreter")
        COST = "cost", _("Cost")
        CHILDCARE = "childcare", _("Childcare")
        ACCESS = "access", _("Access")

    class Help(models.TextChoices):
        NONE = "none", _("Mentioned")
        GIVEN = "given", _("Help given")
        PROMISED = "promised", _("Help promised")

    intervention = models.ForeignKey(
        Intervention, models.CASCADE, related_name="barriers", db_index=False
    )
    kind = models.CharField(_("barrier"), max_length=20, choices=Kind)
    help = models.CharField(_("help"), max_length=20, choices=Help)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["intervention", "kind"], name="call_names_a_barrier_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.get_help_display().lower()}"
