from typing import Any, Self

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from interventions.models.messages import Message
from scheduling.models.clinics import EVERY_CLINIC


class ReplyQuerySet(models.QuerySet["Reply"]):
    def visible_to(self, user: Any) -> Self:
        if user.has_perm(EVERY_CLINIC):
            return self
        return self.filter(message__in=Message.objects.visible_to(user))

    def unread(self) -> Self:
        """Those that no clinic could be asked to read, because they answer no message."""
        return self.filter(message=None, read_at=None).exclude(result__in=Reply.NEED_NOBODY)


class Reply(models.Model):
    """A text to us. If it could be from several patients, each has a copy."""

    class Result(models.TextChoices):
        CONFIRMED = "confirmed", _("Confirmed")
        CANCEL = "cancel", _("Asked to cancel")
        STOPPED = "stopped", _("Texts stopped")
        STARTED = "started", _("Texts allowed again")
        BARE_CANCEL = "bare_cancel", _("Texts stopped, but they may mean to cancel")
        SHARED = "shared", _("Could be from another patient on this number")
        UNCLEAR = "unclear", _("Not clear which visit it means")
        TOO_LATE = "too_late", _("The visit or the patient's details have changed")
        WORDS = "words", _("For staff to read")

    NEED_NOBODY = (Result.CONFIRMED, Result.CANCEL, Result.STOPPED, Result.STARTED)

    provider_id = models.CharField(_("provider's id"), max_length=100)
    address = models.CharField(_("from"), max_length=200)
    text = models.TextField(_("text"), blank=True)
    received_at = models.DateTimeField(_("received"), db_index=True)
    message = models.ForeignKey(Message, models.CASCADE, null=True, related_name="replies")
    result = models.CharField(_("taken as"), max_length=20, choices=Result)
    read_at = models.DateTimeField(_("read"), null=True)

    objects = ReplyQuerySet.as_manager()

    class Meta:
        ordering = ["received_at", "pk"]
        verbose_name = _("reply")
        verbose_name_plural = _("replies")
        constraints = [
            models.UniqueConstraint(fields=["provider_id", "message"], name="reply_is_taken_once"),
            models.UniqueConstraint(
                fields=["provider_id"], condition=Q(message=None), name="stray_text_is_taken_once"
            ),
        ]

    def __str__(self) -> str:
        return _("Reply %s") % self.pk

    @property
    def tone(self) -> str:
        if self.result == Reply.Result.CONFIRMED:
            return "good"
        return "plain" if self.result in Reply.NEED_NOBODY else "warn"
