import secrets
from datetime import datetime
from typing import Any, Self

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Exists, F, OuterRef, Q
from django.utils.dates import WEEKDAYS
from django.utils.translation import gettext_lazy as _

from interventions.models.teams import Team
from risk.models import Score
from scheduling.models import Appointment, Clinic, Patient
from scheduling.models.clinics import EVERY_CLINIC

USUAL_DAYS_AHEAD, FURTHEST_ENROLMENT = 7, 28
CONTROL_SHARES = {2: _("Half"), 5: _("One in 5"), 10: _("One in 10"), 20: _("One in 20")}


def new_seed() -> str:
    return secrets.token_hex(16)


def _is_running(moment: datetime, path: str = "") -> Q:
    has_ended = Q(**{f"{path}ended_at__lte": moment})
    return Q(**{f"{path}started_at__lte": moment}) & ~has_ended


class PilotQuerySet(models.QuerySet["Pilot"]):
    def visible_to(self, user: Any) -> Self:
        """It takes every clinic that gave patients, even one that has since left the team."""
        if user.has_perm(EVERY_CLINIC):
            return self
        hidden = Team.objects.exclude(pk__in=Team.objects.visible_to(user))
        elsewhere = Enrolment.objects.filter(round__pilot=OuterRef("pk")).exclude(
            appointment__clinic__in=Clinic.objects.visible_to(user)
        )
        return self.exclude(teams__in=hidden).exclude(Exists(elsewhere))

    def running_at(self, moment: datetime) -> Self:
        """Those that keep their controls off the lists."""
        return self.filter(_is_running(moment))

    def enrolling(self) -> Self:
        return self.filter(started_at__isnull=False, closed_at=None)


class Pilot(models.Model):
    """A randomised comparison of calling with not calling. Its design is fixed once it starts."""

    class Design(models.TextChoices):
        CALLS = "calls", _("Do calls prevent misses?")
        RULE = "rule", _("Do calls prevent misses, and does the model beat the simple rule?")
        HOLD_OUT = "hold_out", _("Standing hold-out: leave a few uncalled, to keep learning")

    class State(models.TextChoices):
        DRAFT = "draft", _("Not started")
        ENROLLING = "enrolling", _("Enrolling")
        FOLLOWING = "following", _("Waiting for the last visits")
        ENDED = "ended", _("Ended")

    name = models.CharField(_("name"), max_length=200)
    teams = models.ManyToManyField(Team, related_name="pilots", verbose_name=_("teams"))
    design = models.CharField(_("question"), max_length=20, choices=Design, default=Design.CALLS)
    one_control_in = models.PositiveSmallIntegerField(
        _("left uncalled"), choices=CONTROL_SHARES, default=2
    )
    # Null for every working day.
    weekday = models.PositiveSmallIntegerField(
        _("enrol"), choices=WEEKDAYS, null=True, blank=True, default=0
    )
    # Null for each team's own window.
    earliest_days = models.PositiveSmallIntegerField(
        _("nearest visits"),
        null=True,
        blank=True,
        default=USUAL_DAYS_AHEAD,
        validators=[MinValueValidator(1)],
    )
    latest_days = models.PositiveSmallIntegerField(
        _("furthest visits"),
        null=True,
        blank=True,
        default=14,
        validators=[MaxValueValidator(FURTHEST_ENROLMENT)],
    )
    planned_patients = models.PositiveIntegerField(
        _("patients to enrol"), null=True, blank=True, validators=[MinValueValidator(2)]
    )
    last_day = models.DateField(_("enrol until"))

    currency = models.CharField(_("currency"), max_length=5, blank=True)
    hourly_cost = models.FloatField(
        _("cost of a caller's hour"), null=True, blank=True, validators=[MinValueValidator(0)]
    )
    miss_cost = models.FloatField(
        _("cost of a missed visit"), null=True, blank=True, validators=[MinValueValidator(0)]
    )

    approved_by = models.CharField(_("approved by"), max_length=200, blank=True)
    approved_on = models.DateField(_("approved on"), null=True, blank=True)
    approval_reference = models.CharField(_("approval reference"), max_length=200, blank=True)

    # Fixes the blocks. No page or export shows it, so nobody can foresee an arm.
    seed = models.CharField(max_length=64, default=new_seed, editable=False)
    # The key of the label policy that was in force at the start.
    policy = models.CharField(max_length=40, blank=True, editable=False)
    started_at = models.DateTimeField(_("started"), null=True, editable=False)
    started_by = models.CharField(_("started by"), max_length=200, blank=True, editable=False)
    closed_at = models.DateTimeField(_("enrolment closed"), null=True, editable=False)
    ended_at = models.DateTimeField(_("ended"), null=True, editable=False)
    # Blank unless a person cut it short.
    stopped_by = models.CharField(_("stopped by"), max_length=200, blank=True, editable=False)
    stopped_because = models.TextField(_("stopped because"), blank=True, editable=False)

    objects = PilotQuerySet.as_manager()

    class Meta:
        verbose_name = _("pilot")
        constraints = [
            models.CheckConstraint(
                condition=Q(started_at=None)
                | Q(approved_by__gt="", approval_reference__gt="", approved_on__isnull=False),
                name="pilot_starts_with_an_approval",
            ),
            models.CheckConstraint(
                condition=Q(earliest_days=None, latest_days=None)
                | Q(
                    earliest_days__isnull=False,
                    latest_days__isnull=False,
                    earliest_days__lte=F("latest_days"),
                ),
                name="pilot_looks_a_sensible_way_ahead",
                violation_error_message=_(
                    "Give the nearest and the furthest visits in that order, or neither."
                ),
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        days = (self.latest_days or 0) - (self.earliest_days or 0) + 1
        if self.weekday is not None and days < 7:
            raise ValidationError(
                _("A weekly round must cover at least 7 days of visits, such as 7 to 14 ahead.")
            )

    @property
    def state(self) -> State:
        if self.ended_at:
            return self.State.ENDED
        if self.closed_at:
            return self.State.FOLLOWING
        return self.State.ENROLLING if self.started_at else self.State.DRAFT


class Round(models.Model):
    """One team's enrolment for a day or a week."""

    pilot = models.ForeignKey(Pilot, models.PROTECT, related_name="rounds", db_index=False)
    team = models.ForeignKey(Team, models.PROTECT, related_name="+")
    day = models.DateField()
    enrolled_at = models.DateTimeField()
    # Patients with a visit in range, and those of them who could have been called.
    booked = models.PositiveIntegerField()
    eligible = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["pilot", "team", "day"], name="team_enrols_once_a_day")
        ]

    def __str__(self) -> str:
        return f"{self.pilot}, {self.day}"


class ParticipantQuerySet(models.QuerySet["Participant"]):
    def controls_at(self, moment: datetime) -> Self:
        return self.filter(
            _is_running(moment, "pilot__"), randomised_at__lte=moment, arm=Participant.Arm.CONTROL
        )


class Participant(models.Model):
    """A patient's arm in a pilot. It never changes."""

    class Arm(models.TextChoices):
        CALL = "call", _("Call and usual reminder")
        CONTROL = "control", _("Usual reminder alone")

    pilot = models.ForeignKey(Pilot, models.PROTECT, related_name="participants", db_index=False)
    # Null once the patient is erased. Their arm still counts in the flow, and their place is used.
    patient = models.ForeignKey(Patient, models.SET_NULL, null=True, related_name="participations")
    arm = models.CharField(_("arm"), max_length=10, choices=Arm)
    randomised_at = models.DateTimeField()
    # Which sequence of blocks gave the arm, and how far along it.
    stratum = models.CharField(max_length=300)
    place = models.PositiveIntegerField()

    objects = ParticipantQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["pilot", "patient"], name="patient_has_one_arm"),
            models.UniqueConstraint(
                fields=["pilot", "stratum", "place"], name="place_in_a_block_is_used_once"
            ),
        ]

    def __str__(self) -> str:
        return self.get_arm_display()


class EnrolmentQuerySet(models.QuerySet["Enrolment"]):
    def in_call_arm_at(self, moment: datetime) -> Self:
        return self.filter(
            _is_running(moment, "round__pilot__"),
            round__enrolled_at__lte=moment,
            participant__arm=Participant.Arm.CALL,
        )


class Enrolment(models.Model):
    """One visit in a pilot. It counts whatever becomes of it."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="enrolments")
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="enrolments")
    appointment = models.OneToOneField(Appointment, models.CASCADE, related_name="enrolment")
    # As it stood before any call, so it may be used to describe the visit.
    score = models.ForeignKey(Score, models.CASCADE, related_name="+")
    # The visit for which the patient was randomised. The primary analysis has these alone.
    is_first = models.BooleanField()
    # Which ways of choosing would have called the patient. Only Design.RULE asks the rule.
    by_model = models.BooleanField()
    by_rule = models.BooleanField()

    objects = EnrolmentQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["participant"], condition=Q(is_first=True), name="one_visit_comes_first"
            )
        ]

    def __str__(self) -> str:
        return _("Enrolment %s") % self.pk
