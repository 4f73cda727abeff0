import base64
import secrets
from typing import Self
from uuid import uuid4

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from scheduling.models import Appointment, Clinic, Source
from scheduling.statuses import Status


class Event(models.TextChoices):
    LIST_READY = "list.ready", _("List ready")
    LIST_CHANGED = "list.changed", _("List changed")
    CONFIRMED = "appointment.confirmed", _("Patient confirmed")
    CANCEL = "appointment.cancellation_requested", _("Cancellation requested")
    MOVE = "appointment.move_requested", _("Move requested")
    WITHDRAWN = "appointment.answer_withdrawn", _("Answer withdrawn")
    OFFER_ACCEPTED = "waitlist.offer_accepted", _("Waitlist offer accepted")
    TEST = "endpoint.test", _("Test")


ANSWERS = [Event.CONFIRMED, Event.CANCEL, Event.MOVE]
# A withdrawal follows the answer that it takes back, and a test is asked for.
OPTIONAL_EVENTS = [Event.LIST_READY, Event.LIST_CHANGED, *ANSWERS, Event.OFFER_ACCEPTED]


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


class WebhookEndpoint(models.Model):
    """Where one source is told about its own visits."""

    name = models.CharField(_("name"), max_length=100, unique=True)
    source = models.ForeignKey(
        Source,
        models.PROTECT,
        related_name="+",
        limit_choices_to={"is_test": False},
        verbose_name=_("source"),
        help_text=_("It hears only of this source's visits, by this source's ids."),
    )
    url = models.CharField(
        _("address"), max_length=500, help_text=_("Such as https://pas.example.org/showup.")
    )
    events = models.JSONField(_("events"), default=list)
    clinics = models.ManyToManyField(
        Clinic,
        blank=True,
        related_name="+",
        verbose_name=_("only these clinics"),
        help_text=_("Tick none for all of the source's clinics."),
    )
    is_on = models.BooleanField(
        _("switched on"),
        default=True,
        help_text=_("What happens while it is off is not sent later."),
    )
    secret = models.CharField(max_length=100, default=new_secret, editable=False)
    secret_version = models.PositiveIntegerField(default=1, editable=False)
    old_secret = models.CharField(max_length=100, blank=True, editable=False)
    old_secret_until = models.DateTimeField(null=True, editable=False)
    failing_since = models.DateTimeField(null=True, editable=False)
    # It answered 410, which switched it off.
    is_gone = models.BooleanField(default=False, editable=False)
    # One sender serves it at a time. If that one dies, its claim runs out.
    claimed_until = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["name"]
        verbose_name = _("webhook")

    def __str__(self) -> str:
        return self.name

    @property
    def is_rotating(self) -> bool:
        return bool(self.old_secret_until and self.old_secret_until > timezone.now())

    def signing_secrets(self) -> list[str]:
        return [self.secret, self.old_secret] if self.is_rotating else [self.secret]


class WebhookDeliveryQuerySet(models.QuerySet["WebhookDelivery"]):
    def waiting(self) -> Self:
        return self.filter(state=WebhookDelivery.State.WAITING)

    def due(self) -> Self:
        """News of one visit goes in order, so each waits for the one before it."""
        earlier = WebhookDelivery.objects.waiting().filter(
            endpoint=OuterRef("endpoint"),
            appointment=OuterRef("appointment"),
            pk__lt=OuterRef("pk"),
        )
        ready = self.waiting().filter(due_at__lte=timezone.now(), endpoint__is_on=True)
        return ready.filter(~Exists(earlier))

    def end_as(self, state: str) -> int:
        return self.update(state=state, due_at=None)


class WebhookDelivery(models.Model):
    """One message for one endpoint: the outbox while it waits, and the log afterwards."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        DELIVERED = "delivered", _("Delivered")
        FAILED = "failed", _("Failed")
        DROPPED = "dropped", _("No longer true")

    endpoint = models.ForeignKey(
        WebhookEndpoint, models.PROTECT, related_name="deliveries", verbose_name=_("webhook")
    )
    key = models.UUIDField(unique=True, default=uuid4, editable=False)
    event = models.CharField(_("event"), max_length=50, choices=Event)
    # Text, so that every attempt sends the same bytes.
    body = models.TextField(_("body"))
    appointment = models.ForeignKey(Appointment, models.CASCADE, null=True, related_name="+")
    # For an answer, where the patient gave it, such as a call.
    given_in = models.CharField(max_length=100, blank=True)
    is_withdrawn = models.BooleanField(default=False)
    created_at = models.DateTimeField(_("happened"), db_index=True)
    state = models.CharField(_("state"), max_length=10, choices=State, default=State.WAITING)
    due_at = models.DateTimeField(_("next attempt"), null=True)
    # Counted as each begins, so one that was cut short by a crash is among them.
    tries = models.PositiveIntegerField(_("attempts"), default=0)
    tries_before_resend = models.PositiveIntegerField(default=0)

    objects = WebhookDeliveryQuerySet.as_manager()

    class Meta:
        verbose_name = _("webhook delivery")
        verbose_name_plural = _("webhook deliveries")
        indexes = [
            models.Index(fields=["due_at"], condition=Q(state="waiting"), name="webhook_outbox")
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(state="waiting", due_at__isnull=False)
                | (~Q(state="waiting") & Q(due_at=None)),
                name="waiting_delivery_has_a_due_time",
            )
        ]

    def __str__(self) -> str:
        return self.get_event_display()

    @property
    def message_id(self) -> str:
        return f"msg_{self.key.hex}"

    @property
    def is_outdated(self) -> bool:
        """A moved visit keeps its id, so a late request could be applied to the wrong slot."""
        is_settled = self.appointment is not None and self.appointment.status != Status.BOOKED
        return self.is_withdrawn or (self.event in ANSWERS and is_settled)


class WebhookAttempt(models.Model):
    """The answer's body is never read, so none of it is kept."""

    delivery = models.ForeignKey(WebhookDelivery, models.CASCADE, related_name="attempts")
    made_at = models.DateTimeField(_("when"))
    milliseconds = models.PositiveIntegerField(_("milliseconds"))
    status = models.PositiveSmallIntegerField(_("status"), null=True)
    # Why there is no status.
    problem = models.CharField(_("problem"), max_length=500, blank=True)

    class Meta:
        ordering = ["pk"]
        default_permissions = ()

    def __str__(self) -> str:
        return self.problem or f"HTTP {self.status}"

    @property
    def succeeded(self) -> bool:
        return self.status is not None and 200 <= self.status < 300
