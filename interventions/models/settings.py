"""The settings of a team and of a clinic's calling, which the defaults have too."""

from datetime import date, time

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _

from interventions.models.reminders import ReminderSettings
from interventions.queues import Queue
from interventions.scripts import validate_call_script, validate_voicemail_script

FURTHEST_DAYS_AHEAD = 20
MOST_CALLS = 10_000
SHARE = [MinValueValidator(0), MaxValueValidator(1)]
DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def validate_by_weekday(calls: object) -> None:
    if not isinstance(calls, dict) or any(
        day not in DAYS or type(number) is not int or not 0 <= number <= MOST_CALLS
        for day, number in calls.items()
    ):
        raise ValidationError(_("Give each day a whole number from 0 to %d.") % MOST_CALLS)


class TeamSettings(models.Model):
    run_time = models.TimeField(
        _("make the list at"),
        default=time(5),
        help_text=_("Local time. Set it after the night's appointments have arrived."),
    )
    is_shadow = models.BooleanField(
        _("shadow mode"),
        default=False,
        help_text=_("Score every night but list nobody, to see how it does before calls begin."),
    )
    outreach_capacity = models.PositiveSmallIntegerField(
        _("outreach calls a day"),
        default=30,
        validators=[MaxValueValidator(MOST_CALLS)],
        help_text=_("Patients at the highest risk. Those being tried again count too."),
    )
    outreach_by_weekday = models.JSONField(
        _("outreach by weekday"), default=dict, blank=True, validators=[validate_by_weekday]
    )
    investigate_capacity = models.PositiveSmallIntegerField(
        _("investigate calls a day"),
        default=5,
        validators=[MaxValueValidator(MOST_CALLS)],
        help_text=_("Patients whose risk is unusual for them."),
    )
    investigate_by_weekday = models.JSONField(
        _("investigate by weekday"), default=dict, blank=True, validators=[validate_by_weekday]
    )
    earliest_days = models.PositiveSmallIntegerField(
        _("nearest visits"),
        default=1,
        validators=[MinValueValidator(1)],
        help_text=_("With 1, Friday's list starts with Monday's visits."),
    )
    latest_days = models.PositiveSmallIntegerField(
        _("furthest visits"),
        default=3,
        validators=[MaxValueValidator(FURTHEST_DAYS_AHEAD)],
        help_text=_("Calling earlier leaves more time to give a freed slot to someone else."),
    )
    settle_days = models.PositiveSmallIntegerField(
        _("wait after booking"),
        default=2,
        help_text=_("With 2, a patient who booked yesterday is not called until tomorrow."),
    )
    cooldown_days = models.PositiveSmallIntegerField(
        _("cool-down"),
        default=3,
        help_text=_("How long a patient whom this team has reached is left alone."),
    )
    most_attempts = models.PositiveSmallIntegerField(
        _("attempts"),
        default=3,
        validators=[MinValueValidator(1)],
        help_text=_("How many times to try a patient who does not answer."),
    )

    class Meta:
        abstract = True
        constraints = [
            models.CheckConstraint(
                condition=Q(earliest_days__range=(1, F("latest_days")))
                & Q(latest_days__lte=FURTHEST_DAYS_AHEAD),
                name="%(class)s_looks_a_sensible_way_ahead",
                violation_error_message=_("The nearest visits can't be beyond the furthest."),
            )
        ]

    def capacity_on(self, day: date) -> dict[str, int]:
        weekday = DAYS[day.weekday()]
        return {
            Queue.OUTREACH: self.outreach_by_weekday.get(weekday, self.outreach_capacity),
            Queue.INVESTIGATE: self.investigate_by_weekday.get(weekday, self.investigate_capacity),
        }


class CallingSettings(ReminderSettings):
    risk_threshold = models.FloatField(
        _("outreach from a risk of"),
        default=0.10,
        validators=SHARE,
        help_text=_("Visits at least this likely to be missed are listed, as capacity allows."),
    )
    deviation_threshold = models.FloatField(
        _("investigate from a rise of"),
        default=0.15,
        validators=SHARE,
        help_text=_("With 15, a patient who usually misses 5% of visits is listed from 20%."),
    )
    fewest_visits = models.PositiveSmallIntegerField(
        _("history needed"),
        default=8,
        help_text=_("With fewer past visits, nothing counts as unusual for the patient."),
    )
    skips_video = models.BooleanField(_("skip video and phone visits"), default=False)
    skips_admitted = models.BooleanField(_("skip patients in hospital"), default=True)
    # Blank stands for the standard wording.
    call_script = models.TextField(_("call script"), blank=True, validators=[validate_call_script])
    voicemail_script = models.TextField(
        _("voicemail script"), blank=True, validators=[validate_voicemail_script]
    )

    class Meta:
        abstract = True
        constraints = [
            *ReminderSettings.Meta.constraints,
            models.CheckConstraint(
                condition=Q(risk_threshold__range=(0, 1), deviation_threshold__range=(0, 1)),
                name="%(class)s_has_thresholds_from_0_to_1",
            ),
        ]
