from datetime import date
from typing import Any, Self

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from interventions.models.benefit import BenefitModel
from interventions.models.settings import CallingSettings, TeamSettings
from interventions.scripts import CALL_SCRIPT, VOICEMAIL_SCRIPT, giveaways, refuse_giveaways
from scheduling.clock import local_date
from scheduling.models import Clinic, Provider, VisitType
from scheduling.models.clinics import EVERY_CLINIC
from scheduling.places import default_zone, zone_choices
from scheduling.working_days import WorkingDays


class TeamQuerySet(models.QuerySet["Team"]):
    def with_clinics(self) -> Self:
        return self.filter(pk__in=ClinicRules.objects.values("team"))

    def visible_to(self, user: Any) -> Self:
        """A list mixes its clinics' patients, so it takes access to all of them."""
        hidden = ClinicRules.objects.exclude(clinic__in=Clinic.objects.visible_to(user))
        return self.with_clinics().exclude(pk__in=hidden.values("team"))

    def ever_visible_to(self, user: Any) -> Self:
        """Those who see every clinic also see the teams that have none left."""
        return self if user.has_perm(EVERY_CLINIC) else self.visible_to(user)


class Team(TeamSettings):
    """Callers who serve one or more clinics from one ranked list."""

    name = models.CharField(_("name"), max_length=200)
    timezone = models.CharField(
        _("time zone"), max_length=64, choices=zone_choices, default=default_zone
    )
    # Null while outreach is ranked by risk.
    benefit_model = models.ForeignKey(
        BenefitModel, models.PROTECT, null=True, editable=False, related_name="teams"
    )

    objects = TeamQuerySet.as_manager()

    class Meta(TeamSettings.Meta):
        ordering = ["name"]
        verbose_name = _("team")

    def __str__(self) -> str:
        return self.name

    def today(self) -> date:
        return local_date(timezone.now(), self.timezone)

    def clinics(self) -> models.QuerySet[Clinic]:
        return Clinic.objects.filter(rules__team=self)

    def working_days(self) -> WorkingDays:
        clinics = self.clinics().prefetch_related("closures")
        return WorkingDays([clinic.opening_days() for clinic in clinics])


class ClinicRulesQuerySet(models.QuerySet["ClinicRules"]):
    def visible_to(self, user: Any) -> Self:
        return self.filter(clinic__in=Clinic.objects.visible_to(user))


class ClinicRules(CallingSettings):
    """Who calls a clinic's patients, and which of them."""

    clinic = models.OneToOneField(Clinic, models.CASCADE, related_name="rules")
    team = models.ForeignKey(Team, models.PROTECT, related_name="rules")
    excluded_visit_types = models.ManyToManyField(
        VisitType, blank=True, related_name="+", verbose_name=_("excluded visit types")
    )
    excluded_providers = models.ManyToManyField(
        Provider, blank=True, related_name="+", verbose_name=_("excluded providers")
    )

    objects = ClinicRulesQuerySet.as_manager()

    class Meta(CallingSettings.Meta):
        ordering = ["clinic__name"]
        verbose_name = verbose_name_plural = _("calling rules")

    def __str__(self) -> str:
        return str(self.clinic)

    def clean(self) -> None:
        refuse_giveaways(self.voicemail_script, self.clinic.names())

    def scripts(self) -> tuple[str, str]:
        """For the call and for a voicemail."""
        voicemail = self.voicemail_script
        # The clinic may have been given its name or specialty after the script was written.
        if voicemail and giveaways(voicemail, self.clinic.names()):
            voicemail = ""
        return str(self.call_script or CALL_SCRIPT), str(voicemail or VOICEMAIL_SCRIPT)


class ReminderRules(ClinicRules):
    """The part of a clinic's rules that is about messages, on a page of its own."""

    class Meta:
        proxy = True
        default_permissions = ["view", "change"]
        verbose_name = _("reminder schedule")

    def clean(self) -> None:
        """The voicemail's script is not on that page."""
