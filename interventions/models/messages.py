from typing import Any, Self
from uuid import uuid4

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from interventions.messages.kinds import kind_choices
from interventions.models.channels import Medium
from scheduling.models import Appointment, Clinic, Patient


class MessageQuerySet(models.QuerySet["Message"]):
    def visible_to(self, user: Any) -> Self:
        """It can speak of visits at several clinics, so it takes access to all of them."""
        theirs = Clinic.objects.visible_to(user)
        visits = MessageVisit.objects.filter(message=OuterRef("pk"))
        return self.filter(
            ~Exists(visits.exclude(appointment__clinic__in=theirs)), clinic__in=theirs
        )

    def waiting(self) -> Self:
        return self.filter(state=Message.State.WAITING)

    def due(self) -> Self:
        return self.waiting().filter(due_at__lte=timezone.now())

    def put_back(self, **fields: Any) -> int:
        """Only for those that certainly reached nobody."""
        unsent = dict.fromkeys(["medium", "address", "subject", "text"], "")
        return self.update(state=Message.State.WAITING, sent_at=None, **unsent, **fields)

    def gone(self) -> Self:
        """Those that the patient may have read."""
        return self.filter(state__in=Message.MAY_HAVE_ARRIVED)


class Message(models.Model):
    """One text or e-mail to one patient: the outbox while it waits, and the log afterwards."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        PREVIEWED = "previewed", _("Preview only")
        SKIPPED = "skipped", _("Not sent")
        SENDING = "sending", _("Sending")
        UNKNOWN = "unknown", _("May have been sent")
        SENT = "sent", _("Sent")
        DELIVERED = "delivered", _("Delivered")
        FAILED = "failed", _("Not delivered")

    MAY_HAVE_ARRIVED = (State.SENDING, State.UNKNOWN, State.SENT, State.DELIVERED)

    kind = models.CharField(_("kind"), max_length=30, choices=kind_choices)
    key = models.CharField(max_length=100)
    # Names it in callbacks and in the link to unsubscribe.
    token = models.UUIDField(unique=True, default=uuid4, editable=False)
    patient = models.ForeignKey(
        Patient, models.CASCADE, related_name="messages", verbose_name=_("patient")
    )
    clinic = models.ForeignKey(Clinic, models.PROTECT, related_name="+", verbose_name=_("clinic"))
    visits: "models.ManyToManyField[Appointment, MessageVisit]" = models.ManyToManyField(
        Appointment, through="MessageVisit", related_name="messages"
    )
    state = models.CharField(_("state"), max_length=10, choices=State, default=State.WAITING)
    # Why it waits, was not sent or did not arrive.
    reason = models.CharField(_("why"), max_length=200, blank=True)
    created_at = models.DateTimeField(_("planned"), default=timezone.now, db_index=True)
    due_at = models.DateTimeField(_("due"))
    expires_at = models.DateTimeField(_("too late from"))
    # The rest is filled in as it goes.
    medium = models.CharField(_("channel"), max_length=10, choices=Medium, blank=True)
    address = models.CharField(_("to"), max_length=200, blank=True)
    subject = models.CharField(_("subject"), max_length=200, blank=True)
    # Without its links, which would let staff act as the patient.
    text = models.TextField(_("text"), blank=True)
    sent_at = models.DateTimeField(_("sent"), null=True)
    provider_id = models.CharField(_("provider's id"), max_length=100, blank=True)
    address_is_dead = models.BooleanField(default=False)

    # Its visits, soonest first. Only while it is being sent.
    to_mention: list[Appointment]

    objects = MessageQuerySet.as_manager()

    class Meta:
        verbose_name = _("message")
        indexes = [
            models.Index(fields=["due_at"], condition=Q(state="waiting"), name="message_outbox"),
            models.Index(fields=["sent_at"], condition=Q(state="sending"), name="being_sent"),
            models.Index(fields=["address", "sent_at"], name="messages_by_address"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["kind", "key"], name="message_is_queued_once"),
            models.CheckConstraint(
                condition=Q(state__in=["waiting", "skipped"])
                | Q(address__gt="", sent_at__isnull=False),
                name="sent_message_says_where_and_when",
            ),
        ]

    def __str__(self) -> str:
        return self.get_kind_display()

    @property
    def tone(self) -> str:
        tones = {"sent": "good", "delivered": "good", "unknown": "warn", "failed": "bad"}
        return tones.get(self.state, "plain")


class MessageVisit(models.Model):
    message = models.ForeignKey(Message, models.CASCADE, related_name="mentions")
    appointment = models.ForeignKey(Appointment, models.CASCADE, related_name="mentions")
    # For a reminder, its kind and whom it is for.
    once_as = models.CharField(max_length=50, blank=True)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(
                fields=["appointment", "once_as"],
                condition=Q(once_as__gt=""),
                name="visit_gets_each_reminder_once",
            )
        ]

    def __str__(self) -> str:
        return f"Message {self.message_id}"


class MessageTemplate(models.Model):
    """One kind's wording in one language. Without any, the kind's standard wording is used."""

    kind = models.CharField(_("kind"), max_length=30, choices=kind_choices)
    language = models.CharField(
        _("language"), max_length=50, help_text=_("A code or a name, such as es or Spanish.")
    )
    also_called = models.CharField(
        _("also written as"),
        max_length=200,
        blank=True,
        help_text=_("Your sources' other words for this language, with commas between."),
    )
    text = models.TextField(_("wording"), max_length=1000)
    neutral_text = models.TextField(
        _("neutral wording"),
        max_length=1000,
        help_text=_("For sensitive clinics. It must not say where the patient is being seen."),
    )
    cost_line = models.CharField(
        _("line on the cost"),
        max_length=200,
        blank=True,
        help_text=_("Added for clinics that state what a missed visit costs."),
    )
    reply_line = models.CharField(
        _("last line of a text"),
        max_length=200,
        blank=True,
        help_text=_("Never ask for CANCEL or YES: carriers take them as STOP and START."),
    )
    subject = models.CharField(
        _("subject of an e-mail"),
        max_length=150,
        help_text=_("It shows on a locked phone, so it is neutral for every clinic."),
    )
    unsubscribe_line = models.CharField(_("last line of an e-mail"), max_length=200)

    class Meta:
        ordering = ["kind", "language"]
        verbose_name = _("message wording")
        constraints = [
            models.UniqueConstraint(
                fields=["kind", "language"],
                name="kind_has_one_wording_in_a_language",
                violation_error_message=_("This kind already has wording in this language."),
            )
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} ({self.language})"
