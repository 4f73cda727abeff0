from typing import Any, Self

import holidays
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _

from scheduling.models.sources import Source
from scheduling.places import country_choices, default_zone, zone_choices
from scheduling.working_days import OpeningDays

EVERY_CLINIC = "scheduling.see_every_clinic"
# ISO weekday numbers, Monday being 1.
WORKING_WEEK = "12345"


class Specialty(models.Model):
    name = models.CharField(_("name"), max_length=200, unique=True)

    class Meta:
        ordering = ["name"]
        verbose_name = _("specialty")
        verbose_name_plural = _("specialties")

    def __str__(self) -> str:
        return self.name


class ClinicQuerySet(models.QuerySet["Clinic"]):
    def visible_to(self, user: Any) -> Self:
        return self if user.has_perm(EVERY_CLINIC) else self.filter(staff=user)


class ClinicSettings(models.Model):
    """Those of a clinic's fields for which the installation has a default."""

    notice_hours = models.PositiveSmallIntegerField(
        _("notice period"),
        default=24,
        help_text=_("A cancellation or move with less notice than this counts as a lost slot."),
    )

    class Meta:
        abstract = True


class Clinic(ClinicSettings):
    name = models.CharField(_("name"), max_length=200)
    specialty = models.ForeignKey(
        Specialty, models.PROTECT, null=True, blank=True, verbose_name=_("specialty")
    )
    timezone = models.CharField(
        _("time zone"), max_length=64, choices=zone_choices, default=default_zone
    )
    country = models.CharField(
        _("country"),
        max_length=2,
        choices=country_choices,
        blank=True,
        help_text=_("Decides public holidays and how local phone numbers are read."),
    )
    region = models.CharField(
        _("state or region"),
        max_length=40,
        blank=True,
        help_text=_("Where public holidays differ inside the country, for example NY or SCT."),
    )
    weekdays = models.CharField(_("working days"), max_length=7, default=WORKING_WEEK)
    phone = models.CharField(
        _("phone"), max_length=40, blank=True, help_text=_("The number that patients ring back.")
    )
    observes_ramadan = models.BooleanField(
        _("allow for Ramadan"),
        default=False,
        help_text=_("Lets the model learn whether attendance differs during Ramadan."),
    )
    latitude = models.FloatField(
        _("latitude"),
        null=True,
        blank=True,
        validators=[MinValueValidator(-90), MaxValueValidator(90)],
        help_text=_("With both coordinates set, they are sent to Open-Meteo for a daily forecast."),
    )
    longitude = models.FloatField(
        _("longitude"),
        null=True,
        blank=True,
        validators=[MinValueValidator(-180), MaxValueValidator(180)],
    )
    staff = models.ManyToManyField(
        settings.AUTH_USER_MODEL, related_name="clinics", blank=True, verbose_name=_("staff")
    )

    objects = ClinicQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        verbose_name = _("clinic")
        permissions = [("see_every_clinic", "Can see every clinic's patients")]
        constraints = [
            models.CheckConstraint(condition=~Q(weekdays=""), name="clinic_has_a_working_day")
        ]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        regions = holidays.country_holidays(self.country).subdivisions if self.country else ()
        if self.region and self.region not in regions:
            choices = ", ".join(regions) or _("none for this country")
            raise ValidationError({"region": _("Known regions: %s.") % choices})

    def names(self) -> list[str]:
        """What would tell a listener where a patient is being seen."""
        return [self.name, self.specialty.name] if self.specialty else [self.name]

    def opening_days(self) -> OpeningDays:
        return OpeningDays(
            weekdays={int(day) for day in self.weekdays},
            holidays=holidays.country_holidays(self.country, self.region or None)
            if self.country
            else (),
            closures=[(closure.first_day, closure.last_day) for closure in self.closures.all()],
        )


class Closure(models.Model):
    clinic = models.ForeignKey(Clinic, models.CASCADE, related_name="closures")
    first_day = models.DateField(_("first day"))
    last_day = models.DateField(_("last day"))
    reason = models.CharField(_("reason"), max_length=200, blank=True)

    class Meta:
        ordering = ["first_day"]
        verbose_name = _("closure")
        verbose_name_plural = _("closures")
        constraints = [
            models.CheckConstraint(
                condition=Q(last_day__gte=F("first_day")),
                name="closure_ends_after_it_starts",
                violation_error_message=_("The last day is before the first."),
            )
        ]

    def __str__(self) -> str:
        return f"{self.first_day} to {self.last_day}"


class SourceCode(models.Model):
    """A source's own word for something."""

    source = models.ForeignKey(Source, models.PROTECT, related_name="+")
    code = models.CharField(_("code"), max_length=200, blank=True)

    class Meta:
        abstract = True
        ordering = ["code"]
        constraints = [
            models.UniqueConstraint(fields=["source", "code"], name="%(class)s_is_unique_in_source")
        ]

    def __str__(self) -> str:
        return self.code


class ClinicCode(SourceCode):
    clinic = models.ForeignKey(Clinic, models.CASCADE, related_name="codes")

    class Meta(SourceCode.Meta):
        verbose_name = _("source code")


class Provider(SourceCode):
    class Meta(SourceCode.Meta):
        verbose_name = _("provider")


class VisitType(SourceCode):
    class Meta(SourceCode.Meta):
        verbose_name = _("visit type")
