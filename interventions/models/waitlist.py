from datetime import datetime
from typing import Any, Self, cast

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.dates import WEEKDAYS_ABBR
from django.utils.translation import gettext_lazy as _

from scheduling.models import Appointment, Clinic, Patient, Provider, VisitType
from scheduling.models.stamps import Stamped, StampedQuerySet

ANY_DAY = "1234567"
LEAST_NOTICE_HOURS = 2


class WaitlistEntryQuerySet(StampedQuerySet["WaitlistEntry"]):
    def visible_to(self, user: Any) -> Self:
        return self.filter(clinic__in=Clinic.objects.visible_to(user))

    def waiting(self) -> Self:
        return self.filter(state=WaitlistEntry.State.WAITING)

    def alike(self, entry: "WaitlistEntry") -> Self:
        """The same person's, for the same kind of visit. Only a merge can leave several waiting."""
        theirs = self.filter(patient__in=entry.patient.records())
        return theirs.filter(clinic=entry.clinic, visit_type=entry.visit_type)

    def in_turn(self) -> Self:
        """By priority and time waited. A risk score has no part in it."""
        return self.order_by("-priority", "waiting_since", "pk")


class WaitlistEntry(Stamped):
    """A patient who wants a visit at one clinic, or an earlier one than they have."""

    class Priority(models.IntegerChoices):
        ROUTINE = 0, _("Routine")
        SOON = 1, _("Soon")
        URGENT = 2, _("Urgent")

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        BOOKED = "booked", _("Booked")
        REMOVED = "removed", _("Taken off")
        ENDED = "ended", _("No longer applies")

    patient = models.ForeignKey(Patient, models.CASCADE, related_name="waitlist_entries")
    clinic = models.ForeignKey(Clinic, models.PROTECT, related_name="+", verbose_name=_("clinic"))
    # The visit that an earlier time would replace.
    instead_of = models.ForeignKey(
        Appointment, models.CASCADE, null=True, blank=True, related_name="+"
    )
    provider = models.ForeignKey(Provider, models.PROTECT, null=True, blank=True, related_name="+")
    visit_type = models.ForeignKey(
        VisitType, models.PROTECT, null=True, blank=True, related_name="+"
    )
    duration_minutes = models.PositiveSmallIntegerField(
        _("minutes needed"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(24 * 60)],
    )
    priority = models.PositiveSmallIntegerField(
        _("priority"), choices=Priority, default=Priority.ROUTINE
    )
    waiting_since = models.DateField(_("waiting since"))
    # When they can come, by the clinic's clock. Weekdays are ISO numbers, Monday being 1.
    weekdays = models.CharField(_("days"), max_length=7, default=ANY_DAY)
    earliest_time = models.TimeField(_("starting from"), null=True, blank=True)
    latest_time = models.TimeField(_("starting by"), null=True, blank=True)
    first_day = models.DateField(_("not before"), null=True, blank=True)
    last_day = models.DateField(_("not after"), null=True, blank=True)
    notice_hours = models.PositiveSmallIntegerField(
        _("hours of notice"),
        default=3,
        validators=[MinValueValidator(LEAST_NOTICE_HOURS), MaxValueValidator(14 * 24)],
    )
    note = models.CharField(_("note"), max_length=300, blank=True)
    state = models.CharField(_("state"), max_length=10, choices=State, default=State.WAITING)
    added_at = models.DateTimeField(default=timezone.now, editable=False)
    # The booking that ended their wait.
    booked_as = models.ForeignKey(
        Appointment, models.PROTECT, null=True, blank=True, editable=False, related_name="+"
    )

    objects = WaitlistEntryQuerySet.as_manager()

    class Meta:
        verbose_name = _("waitlist entry")
        verbose_name_plural = _("waitlist")
        default_permissions = ["view", "add", "change"]
        indexes = [models.Index(fields=["clinic"], condition=Q(state="waiting"), name="waitlist")]
        constraints = [
            models.CheckConstraint(
                condition=~Q(weekdays=""),
                name="waiting_patient_can_come_on_some_day",
                violation_error_message=_("Choose at least one day."),
            ),
            models.CheckConstraint(
                condition=Q(earliest_time__lte=F("latest_time")),
                name="waitlist_hours_are_in_order",
                violation_error_message=_("The latest time is before the earliest."),
            ),
            models.CheckConstraint(
                condition=Q(first_day__lte=F("last_day")),
                name="waitlist_days_are_in_order",
                violation_error_message=_("The last day is before the first."),
            ),
        ]

    def __str__(self) -> str:
        return _("Waitlist entry %s") % self.pk

    @property
    def day_names(self) -> list[str]:
        """Empty if any day will do."""
        days = "" if self.weekdays == ANY_DAY else self.weekdays
        return [str(WEEKDAYS_ABBR[int(day) - 1]) for day in days]


class FreedSlot(models.Model):
    """The time that a patient gave up, and what became of it."""

    class State(models.TextChoices):
        OPEN = "open", _("Free")
        TAKEN = "taken", _("Accepted, to be booked")
        REFILLED = "refilled", _("Refilled from the waitlist")
        REBOOKED = "rebooked", _("Booked some other way")
        WITHDRAWN = "withdrawn", _("Not free after all")
        UNUSED = "unused", _("Left empty")

    appointment = models.OneToOneField(Appointment, models.CASCADE, related_name="freed_slot")
    state = models.CharField(
        _("state"), max_length=10, choices=State, default=State.OPEN, db_index=True
    )

    class Meta:
        verbose_name = _("freed slot")
        default_permissions = ()

    def __str__(self) -> str:
        return f"Freed slot {self.pk}"

    @property
    def start(self) -> datetime:
        """A visit with no time of day frees nothing."""
        return cast(datetime, self.appointment.start)


class OfferQuerySet(models.QuerySet["Offer"]):
    def visible_to(self, user: Any) -> Self:
        return self.filter(entry__clinic__in=Clinic.objects.visible_to(user))

    def live(self) -> Self:
        return self.filter(state__in=[Offer.State.OPEN, Offer.State.ACCEPTED])

    def with_details(self) -> Self:
        return self.select_related("entry__patient", "slot__appointment__clinic")


class Offer(models.Model):
    """One freed slot, put to one waiting patient."""

    class State(models.TextChoices):
        OPEN = "open", _("Offered")
        ACCEPTED = "accepted", _("Accepted")
        BOOKED = "booked", _("Booked")
        DECLINED = "declined", _("Declined")
        LAPSED = "lapsed", _("Not answered in time")
        GONE = "gone", _("No longer free")
        FELL_THROUGH = "fell_through", _("Accepted, but not booked")

    slot = models.ForeignKey(FreedSlot, models.CASCADE, related_name="offers")
    entry = models.ForeignKey(WaitlistEntry, models.CASCADE, related_name="offers")
    state = models.CharField(
        _("state"), max_length=20, choices=State, default=State.OPEN, db_index=True
    )
    by_call = models.BooleanField(_("by phone"), default=False)
    made_at = models.DateTimeField(_("offered"), db_index=True)
    expires_at = models.DateTimeField(_("open until"))

    objects = OfferQuerySet.as_manager()

    class Meta:
        verbose_name = _("offer")
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(
                fields=["slot"],
                condition=Q(state__in=["accepted", "booked"]),
                name="slot_is_won_once",
            ),
            models.UniqueConstraint(
                fields=["entry"],
                condition=Q(state__in=["open", "accepted"]),
                name="entry_has_one_live_offer",
            ),
        ]

    def __str__(self) -> str:
        return self.get_state_display()

    @property
    def visit(self) -> Appointment:
        """Another patient's, so only its time, place and length are ever shown."""
        return self.slot.appointment

    @property
    def is_open(self) -> bool:
        return self.state == self.State.OPEN and self.expires_at > timezone.now()

    @property
    def local_expiry(self) -> datetime:
        """By the clinic's clock, and naive, so that no template shifts it."""
        return self.visit.local(self.expires_at).replace(tzinfo=None)
