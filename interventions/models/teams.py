from datetime import date, time
from typing import Any, Self

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from interventions.queues import Queue
from interventions.scripts import (
    CALL_SCRIPT,
    VOICEMAIL_SCRIPT,
    validate_call_script,
    validate_voicemail_script,
)
from scheduling.clock import local_date
from scheduling.models import Clinic, Provider, VisitType
from scheduling.places import default_zone, zone_choices
from scheduling.working_days import WorkingDays

FURTHEST_DAYS_AHEAD = 20
SHARE = [MinValueValidator(0), MaxValueValidator(1)]


class TeamQuerySet(models.QuerySet["Team"]):
    def with_clinics(self) -> Self:
        return self.filter(pk__in=ClinicRules.objects.values("team"))

    def visible_to(self, user: Any) -> Self:
        """A list mixes its clinics' patients, so it takes access to all of them."""
        hidden = ClinicRules.objects.exclude(clinic__in=Clinic.objects.visible_to(user))
        return self.with_clinics().exclude(pk__in=hidden.values("team"))


class Team(models.Model):
    """Callers who serve one or more clinics from one ranked list."""

    name = models.CharField(_("name"), max_length=200)
    timezone = models.CharField(
        _("time zone"), max_length=64, choices=zone_choices, default=default_zone
    )
    run_time = models.TimeField(
        _("run time"), default=time(5), help_text=_("Local time. Set it after the night's feed.")
    )
    outreach_capacity = models.PositiveSmallIntegerField(_("outreach calls a day"), default=30)
    investigate_capacity = models.PositiveSmallIntegerField(_("investigate calls a day"), default=5)
    earliest_days = models.PositiveSmallIntegerField(_("from working days ahead"), default=1)
    latest_days = models.PositiveSmallIntegerField(_("to working days ahead"), default=3)
    settle_days = models.PositiveSmallIntegerField(
        _("days to wait after booking"),
        default=2,
        help_text=_("With 2, a patient who booked yesterday is not called until tomorrow."),
    )
    cooldown_days = models.PositiveSmallIntegerField(
        _("days to wait after reaching a patient"), default=3
    )
    most_attempts = models.PositiveSmallIntegerField(
        _("attempts before giving up"), default=3, validators=[MinValueValidator(1)]
    )
    is_shadow = models.BooleanField(
        _("shadow mode"), default=False, help_text=_("Score every night, but list nobody.")
    )

    objects = TeamQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        verbose_name = _("team")
        constraints = [
            models.CheckConstraint(
                condition=Q(earliest_days__range=(1, F("latest_days")))
                & Q(latest_days__lte=FURTHEST_DAYS_AHEAD),
                name="team_looks_a_sensible_way_ahead",
                violation_error_message=_("Days ahead run from 1 to 20, the earlier first."),
            )
        ]

    def __str__(self) -> str:
        return self.name

    def today(self) -> date:
        return local_date(timezone.now(), self.timezone)

    def capacity_on(self, day: date) -> dict[str, int]:
        return {
            Queue.OUTREACH: self.outreach_capacity,
            Queue.INVESTIGATE: self.investigate_capacity,
        }

    def clinics(self) -> models.QuerySet[Clinic]:
        return Clinic.objects.filter(rules__team=self)

    def working_days(self) -> WorkingDays:
        clinics = self.clinics().prefetch_related("closures")
        return WorkingDays([clinic.opening_days() for clinic in clinics])


class ClinicRules(models.Model):
    """Who calls a clinic's patients, and which of them."""

    clinic = models.OneToOneField(Clinic, models.CASCADE, related_name="rules")
    team = models.ForeignKey(Team, models.PROTECT, related_name="rules")
    risk_threshold = models.FloatField(
        _("risk threshold"),
        default=0.10,
        validators=SHARE,
        help_text=_("From 0 to 1. A visit with at least this risk can go to outreach."),
    )
    deviation_threshold = models.FloatField(
        _("deviation threshold"),
        default=0.15,
        validators=SHARE,
        help_text=_("A visit this far above the patient's own baseline can go to investigate."),
    )
    fewest_visits = models.PositiveSmallIntegerField(
        _("visits needed for a baseline"),
        default=8,
        help_text=_("With fewer past visits, nothing counts as unusual for the patient."),
    )
    excluded_visit_types = models.ManyToManyField(
        VisitType, blank=True, related_name="+", verbose_name=_("visit types never called")
    )
    excluded_providers = models.ManyToManyField(
        Provider, blank=True, related_name="+", verbose_name=_("providers never called for")
    )
    skips_video = models.BooleanField(_("do not call about video or phone visits"), default=False)
    skips_admitted = models.BooleanField(_("do not call patients in hospital"), default=True)
    call_script = models.TextField(_("script"), blank=True, validators=[validate_call_script])
    voicemail_script = models.TextField(
        _("voicemail script"), blank=True, validators=[validate_voicemail_script]
    )

    class Meta:
        ordering = ["clinic__name"]
        verbose_name = _("clinic's thresholds")
        verbose_name_plural = _("thresholds")
        constraints = [
            models.CheckConstraint(
                condition=Q(risk_threshold__range=(0, 1), deviation_threshold__range=(0, 1)),
                name="thresholds_are_probabilities",
            )
        ]

    def __str__(self) -> str:
        return str(self.clinic)

    def scripts(self) -> tuple[str, str]:
        """For the call and for a voicemail."""
        return str(self.call_script or CALL_SCRIPT), str(self.voicemail_script or VOICEMAIL_SCRIPT)
