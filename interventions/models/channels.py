from typing import Self

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _


class Medium(models.TextChoices):
    SMS = "sms", _("Text message")
    EMAIL = "email", _("E-mail")


class ChannelQuerySet(models.QuerySet["Channel"]):
    def in_use(self) -> Self:
        return self.exclude(mode=Channel.Mode.OFF)


class Channel(models.Model):
    """One way of reaching patients. Its secrets are in the environment, never here."""

    class Mode(models.TextChoices):
        OFF = "off", _("Off")
        PREVIEW = "preview", _("Preview: show what would go, and send nothing")
        LIVE = "live", _("Live: send to patients")

    medium = models.CharField(_("channel"), max_length=10, choices=Medium, unique=True)
    mode = models.CharField(_("mode"), max_length=10, choices=Mode, default=Mode.OFF)
    needs_consent = models.BooleanField(
        _("only with recorded consent"),
        default=True,
        help_text=_("If unticked, it is used for every patient who has not refused it."),
    )
    account = models.CharField(_("Twilio account SID"), max_length=34, blank=True)
    sender = models.CharField(
        _("sent from"),
        max_length=34,
        blank=True,
        help_text=_("A Twilio number such as +447700900123, or a Messaging Service SID."),
    )
    # Trouble in a row, each of which doubles the rest that follows it.
    setbacks = models.PositiveIntegerField(default=0, editable=False)
    resting_until = models.DateTimeField(null=True, editable=False)
    failing_since = models.DateTimeField(null=True, editable=False)
    problem = models.CharField(max_length=200, blank=True, editable=False)

    objects = ChannelQuerySet.as_manager()

    class Meta:
        ordering = ["-medium"]
        verbose_name = _("channel")

    def __str__(self) -> str:
        return self.get_medium_display()

    @property
    def is_live(self) -> bool:
        return self.mode == Channel.Mode.LIVE


class SilenceQuerySet(models.QuerySet["Silence"]):
    def standing(self) -> Self:
        return self.filter(lifted_at=None)


class Silence(models.Model):
    """A number or address that gets no messages, whichever patients share it."""

    class Cause(models.TextChoices):
        STOP = "stop", _("The number has replied STOP")
        UNSUBSCRIBED = "unsubscribed", _("The address has unsubscribed")

    # A number in E.164, or an e-mail address in lower case.
    address = models.CharField(max_length=200)
    cause = models.CharField(max_length=20, choices=Cause)
    since = models.DateTimeField()
    lifted_at = models.DateTimeField(null=True)

    objects = SilenceQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(
                fields=["address"], condition=Q(lifted_at=None), name="address_is_silenced_once"
            )
        ]

    def __str__(self) -> str:
        return self.get_cause_display()
