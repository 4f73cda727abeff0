from typing import Any, Self

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from interventions.models.settings import CallingSettings, TeamSettings
from interventions.scripts import refuse_giveaways
from scheduling.models import Clinic
from scheduling.models.clinics import ClinicSettings


class Defaults(TeamSettings, CallingSettings, ClinicSettings):
    """What new teams and clinics start with."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)

    class Meta:
        default_permissions = ["view", "change"]
        verbose_name = verbose_name_plural = _("defaults")
        constraints = [
            *TeamSettings.Meta.constraints,
            *CallingSettings.Meta.constraints,
            models.CheckConstraint(condition=Q(id=1), name="there_is_one_set_of_defaults"),
        ]

    def __str__(self) -> str:
        return str(_("New teams and clinics"))

    def clean(self) -> None:
        clinics = Clinic.objects.select_related("specialty")
        refuse_giveaways(self.voicemail_script, [name for c in clinics for name in c.names()])

    @classmethod
    def current(cls) -> Self:
        return cls.objects.get_or_create(pk=1)[0]

    def of(self, settings: type[models.Model]) -> dict[str, Any]:
        """The values of one of the three kinds of settings, by name."""
        return {field.name: getattr(self, field.name) for field in settings._meta.fields}
