from datetime import date, datetime
from typing import Any, Self
from zoneinfo import ZoneInfo

from django.db import models
from django.db.models import FilteredRelation, Q
from django.utils.formats import date_format, time_format
from django.utils.translation import gettext_lazy as _

from scheduling.clock import ALWAYS
from scheduling.models.batches import Batch
from scheduling.models.clinics import Clinic, Provider, VisitType
from scheduling.models.facts import UNCHECKED, Fact
from scheduling.models.patients import Patient
from scheduling.models.sources import Source
from scheduling.models.stamps import Stamped, StampedQuerySet
from scheduling.statuses import OUTCOME_CHOICES, ChangedBy, Status

# Indexed so that an undo can delete a slot without a scan of the table for what follows it.
HAS_MOVED = Q(previous__isnull=False)


class Booking(models.Model):
    """What a source says about a slot, apart from how it turned out."""

    patient = models.ForeignKey(Patient, models.PROTECT, related_name="%(class)ss")
    clinic = models.ForeignKey(Clinic, models.PROTECT, related_name="%(class)ss", db_index=False)
    provider = models.ForeignKey(Provider, models.PROTECT, null=True, **UNCHECKED)
    visit_type = models.ForeignKey(VisitType, models.PROTECT, null=True, **UNCHECKED)
    # Dates are the clinic's own. The instant beside each is null when only the date is known.
    day = models.DateField(_("day"))
    start = models.DateTimeField(_("start"), null=True)
    booked_on = models.DateField(_("booked on"), null=True)
    booked_at = models.DateTimeField(_("booked at"), null=True)
    booked_via = models.CharField(_("booked via"), max_length=200, blank=True)
    duration_minutes = models.PositiveSmallIntegerField(_("minutes"), null=True)
    rescheduled_from = models.CharField(_("rescheduled from"), max_length=200, blank=True)
    walk_in = models.BooleanField(_("walk-in"), null=True)
    age = models.PositiveSmallIntegerField(_("age"), null=True)
    first_visit = models.BooleanField(_("first visit"), null=True)
    video = models.BooleanField(_("video"), null=True)
    copay = models.FloatField(_("copay"), null=True)
    distance_km = models.FloatField(_("distance (km)"), null=True)
    extras = models.JSONField(_("extra columns"), null=True)
    previous = models.ForeignKey(
        "Appointment", models.PROTECT, null=True, related_name="+", db_index=False
    )
    batch = models.ForeignKey(Batch, models.PROTECT, **UNCHECKED)

    class Meta:
        abstract = True


class AppointmentQuerySet(StampedQuerySet["Appointment"]):
    def visible_to(self, user: Any) -> Self:
        return self.filter(clinic__in=Clinic.objects.visible_to(user))

    def with_present_outcome(self) -> Self:
        """Lets fields be read as `present__<name>`."""
        condition = Q(outcomes__known_until=None)
        return self.annotate(present=FilteredRelation("outcomes", condition=condition))


class Appointment(Stamped, Booking):
    """One booking of one slot. A move closes it and opens a successor with the same id."""

    source = models.ForeignKey(Source, models.PROTECT, **UNCHECKED)
    external_id = models.CharField(_("appointment id"), max_length=200)
    is_current = models.BooleanField(_("current slot"), default=True)
    # The present outcome, repeated here for lists. Only ingest writes either.
    status = models.CharField(_("status"), max_length=20, choices=Status)
    confirmed_at = models.DateTimeField(_("confirmed at"), null=True)
    updated_at = models.DateTimeField(_("updated in source"), null=True)
    # An update from before this time is out of date.
    as_of = models.DateTimeField(null=True)
    known_from = models.DateTimeField(_("known from"))

    objects = AppointmentQuerySet.as_manager()

    class Meta:
        verbose_name = _("appointment")
        base_manager_name = "objects"
        indexes = [
            models.Index(fields=["clinic", "day"], name="clinic_diary"),
            models.Index(fields=["day"], name="whole_diary"),
            models.Index(
                fields=["rescheduled_from"],
                condition=Q(rescheduled_from__gt=""),
                name="replacements",
            ),
            models.Index(
                fields=["external_id"], condition=Q(is_current=False), name="closed_slots"
            ),
            models.Index(fields=["previous"], condition=HAS_MOVED, name="successors"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["external_id", "source"],
                condition=Q(is_current=True),
                name="appointment_has_one_current_slot",
            ),
            models.CheckConstraint(
                condition=Q(status__in=Status.values), name="appointment_status_is_known"
            ),
            models.CheckConstraint(
                condition=Q(is_current=True) | ~Q(status=Status.BOOKED),
                name="replaced_slot_is_not_booked",
            ),
            models.CheckConstraint(
                condition=Q(booked_at=None) | Q(booked_on__isnull=False),
                name="booking_time_has_a_date",
            ),
        ]

    def __str__(self) -> str:
        return _("Appointment %s") % self.external_id

    def local(self, instant: datetime) -> datetime:
        return instant.astimezone(ZoneInfo(self.clinic.timezone))

    @property
    def order(self) -> tuple[date, datetime, int]:
        """Soonest first. A visit with no time of day comes first on its day."""
        return self.day, self.start or ALWAYS, self.pk

    @property
    def time(self) -> str:
        return time_format(self.local(self.start), "H:i") if self.start else ""

    @property
    def when(self) -> str:
        day = date_format(self.day, "D j M Y")
        return f"{day}, {self.time}" if self.start else day


class AppointmentRevision(Fact, Booking):
    """What we held about a booking before the source corrected it."""

    appointment = models.ForeignKey(Appointment, models.CASCADE, related_name="revisions")

    class Meta(Fact.Meta):
        indexes = [
            models.Index(fields=["clinic", "day"], name="revised_clinic_diary"),
            models.Index(fields=["previous"], condition=HAS_MOVED, name="revised_successors"),
        ]

    def __str__(self) -> str:
        return f"Booking until {self.known_until}"


class Outcome(Fact):
    appointment = models.ForeignKey(Appointment, models.CASCADE, related_name="outcomes")
    status = models.CharField(_("outcome"), max_length=20, choices=OUTCOME_CHOICES)
    changed_on = models.DateField(_("changed on"), null=True)
    changed_at = models.DateTimeField(_("changed at"), null=True)
    changed_by = models.CharField(_("changed by"), max_length=10, choices=ChangedBy, blank=True)
    arrived_at = models.DateTimeField(_("arrived at"), null=True)
    batch = models.ForeignKey(Batch, models.PROTECT, **UNCHECKED)

    class Meta(Fact.Meta):
        verbose_name = _("outcome")
        constraints = [
            *Fact.Meta.constraints,
            models.UniqueConstraint(
                fields=["appointment"],
                condition=Q(known_until=None),
                name="appointment_has_one_present_outcome",
            ),
            models.CheckConstraint(
                condition=Q(status__in=[value for value, _label in OUTCOME_CHOICES]),
                name="outcome_status_is_known",
            ),
        ]

    def __str__(self) -> str:
        return self.get_status_display()
