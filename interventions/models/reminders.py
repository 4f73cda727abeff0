from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _

FURTHEST_REMINDER = 14


class ReminderSettings(models.Model):
    sends_reminders = models.BooleanField(
        _("send reminders"), default=True, help_text=_("None goes until a channel is live.")
    )
    remind_days = models.PositiveSmallIntegerField(
        _("reminder"),
        default=3,
        validators=[MinValueValidator(1), MaxValueValidator(FURTHEST_REMINDER)],
        help_text=_("Every patient gets this one. Weekends and holidays count as days."),
    )
    extra_remind_days = models.PositiveSmallIntegerField(
        _("extra reminder"),
        default=1,
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text=_("For unconfirmed visits at or above the outreach threshold. Blank for none."),
    )
    remind_at = models.TimeField(_("send from"), default=time(10), help_text=_("Local time."))
    quiet_from = models.TimeField(_("quiet from"), default=time(20))
    quiet_until = models.TimeField(
        _("quiet until"), default=time(8), help_text=_("Local time. Messages wait until then.")
    )
    is_sensitive = models.BooleanField(
        _("neutral wording"),
        default=True,
        help_text=_("Others may see a patient's phone. Untick it if messages may name the clinic."),
    )
    missed_visit_cost = models.CharField(
        _("cost of a missed visit"),
        max_length=20,
        blank=True,
        help_text=_("Such as £160. Reminders then say what a missed visit costs the service."),
    )

    class Meta:
        abstract = True
        constraints = [
            models.CheckConstraint(
                condition=Q(extra_remind_days=None) | Q(extra_remind_days__lt=F("remind_days")),
                name="%(class)s_sends_the_extra_reminder_second",
                violation_error_message=_("The extra reminder must be the nearer to the visit."),
            ),
            models.CheckConstraint(
                condition=~Q(quiet_from=F("quiet_until")),
                name="%(class)s_has_quiet_hours",
                violation_error_message=_("Quiet hours can't end when they begin."),
            ),
        ]

    def last_day_due(self, days_before: int, now: datetime, zone: str) -> date:
        """The furthest day of visits whose reminders have fallen due."""
        local = now.astimezone(ZoneInfo(zone))
        return local.date() + timedelta(days=days_before - (local.time() < self.remind_at))

    def end_of_quiet(self, now: datetime, zone: str) -> datetime | None:
        """None outside quiet hours."""
        local = now.astimezone(ZoneInfo(zone))
        has_begun, has_ended = local.time() >= self.quiet_from, local.time() >= self.quiet_until
        spans_midnight = self.quiet_from > self.quiet_until
        if not ((has_begun or not has_ended) if spans_midnight else (has_begun and not has_ended)):
            return None
        day = local.date() + timedelta(days=has_ended)
        end = datetime.combine(day, self.quiet_until, local.tzinfo)
        # In the hour that the clocks repeat, the first reading of that time may have passed.
        return min(at for fold in (0, 1) if (at := end.replace(fold=fold).astimezone(UTC)) > now)
