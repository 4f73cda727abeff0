from datetime import timedelta
from typing import Self

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from interventions.models.lists import WorkItem
from scheduling.models import Appointment
from scheduling.statuses import Status

REQUEST_OVERDUE_AFTER = timedelta(hours=24)


class Intervention(models.Model):
    """One attempt to reach a patient. Attempts are added, never changed."""

    class Result(models.TextChoices):
        REACHED = "reached", _("Reached")
        VOICEMAIL = "voicemail", _("Left a voicemail")
        NO_ANSWER = "no_answer", _("No answer")
        WRONG_NUMBER = "wrong_number", _("Wrong number")

    item = models.ForeignKey(WorkItem, models.CASCADE, related_name="interventions", db_index=False)
    attempt = models.PositiveSmallIntegerField(_("attempt"))
    result = models.CharField(_("result"), max_length=20, choices=Result)
    phone = models.CharField(_("number"), max_length=200, blank=True)
    note = models.TextField(_("note"), blank=True)
    made_at = models.DateTimeField(_("when"))
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["made_at"]
        verbose_name = _("call")
        constraints = [
            models.UniqueConstraint(fields=["item", "attempt"], name="attempt_is_recorded_once")
        ]

    def __str__(self) -> str:
        return self.get_result_display()


class AnswerQuerySet(models.QuerySet["Answer"]):
    def requests(self) -> Self:
        return self.filter(kind__in=[Answer.Kind.MOVE, Answer.Kind.CANCEL])

    def open_requests(self) -> Self:
        """The source owns the diary, so a request is open until the source changes the booking."""
        return self.requests().filter(appointment__status=Status.BOOKED)


class Answer(models.Model):
    """What a patient who was reached said about one appointment."""

    class Kind(models.TextChoices):
        CONFIRMED = "confirmed", _("Confirmed")
        MOVE = "move", _("Wants to move")
        CANCEL = "cancel", _("Wants to cancel")

    intervention = models.ForeignKey(
        Intervention, models.CASCADE, related_name="answers", db_index=False
    )
    appointment = models.ForeignKey(Appointment, models.CASCADE, related_name="answers")
    kind = models.CharField(_("answer"), max_length=20, choices=Kind)

    objects = AnswerQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["intervention", "appointment"], name="call_has_one_answer_a_visit"
            )
        ]

    def __str__(self) -> str:
        return self.get_kind_display()

    @property
    def is_overdue(self) -> bool:
        return timezone.now() - self.intervention.made_at > REQUEST_OVERDUE_AFTER
