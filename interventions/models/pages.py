"""Pages that have no table. A proxy gives each an address in the admin and a permission."""

from django.utils.translation import gettext_lazy as _

from interventions.models.lists import Run
from interventions.models.teams import Team
from scheduling.models import Appointment, Patient


class PatientSearch(Patient):
    class Meta:
        proxy = True
        default_permissions = ["view"]
        verbose_name = verbose_name_plural = _("find a patient")


class DaySheet(Appointment):
    class Meta:
        proxy = True
        default_permissions = ["view"]
        verbose_name = verbose_name_plural = _("day sheet")


class Rebooking(Appointment):
    class Meta:
        proxy = True
        default_permissions = ["view"]
        verbose_name = verbose_name_plural = _("to rebook")


class Dashboard(Run):
    class Meta:
        proxy = True
        default_permissions = ["view"]
        verbose_name = verbose_name_plural = _("dashboard")


class MonthlyReport(Run):
    class Meta:
        proxy = True
        default_permissions = ["view"]
        verbose_name = verbose_name_plural = _("monthly report")


class ExpectedAttendance(Run):
    class Meta:
        proxy = True
        default_permissions = ["view"]
        verbose_name = verbose_name_plural = _("expected attendance")


class DiaryWhatIf(Run):
    class Meta:
        proxy = True
        default_permissions = ["view"]
        verbose_name = verbose_name_plural = _("diary what-if")


class GettingStarted(Team):
    class Meta:
        proxy = True
        default_permissions = ["view"]
        verbose_name = verbose_name_plural = _("getting started")


class CutOffEstimate(Run):
    class Meta:
        proxy = True
        default_permissions = ["view"]
        verbose_name = verbose_name_plural = _("without randomising")
