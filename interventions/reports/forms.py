"""Which clinics and which days a report is about."""

from datetime import date
from functools import cached_property
from typing import Any, cast

from django import forms
from django.db.models import Count, OuterRef, Subquery
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext_lazy as _

from interventions.models import Team
from interventions.reports.periods import Period, add_months
from scheduling.clock import local_date
from scheduling.models import Appointment, Clinic

# How many months before this one each period starts and ends.
PERIODS = {
    "this-month": (_("This month"), 0, 0),
    "last-month": (_("Last month"), 1, 1),
    "3-months": (_("Past 3 months"), 3, 0),
    "6-months": (_("Past 6 months"), 6, 0),
    "12-months": (_("Past 12 months"), 12, 0),
    "3-years": (_("Past 3 years"), 36, 0),
}
USUAL_PERIOD = "3-months"
MOST_MONTHS = 120


def today_at(clinics: list[Clinic]) -> date:
    """The earliest of their dates, so that the day before it is over at all of them."""
    now, zones = timezone.now(), {clinic.timezone for clinic in clinics}
    return min((local_date(now, zone) for zone in zones), default=timezone.localdate(now))


def period_named(name: str, today: date) -> Period:
    _label, first, last = PERIODS[name]
    return Period.between(add_months(today, -first), add_months(today, -last), today)


class ScopeForm(forms.Form):
    """Offers only what the user may see. Anything else is refused like a mistyped value."""

    scope = forms.ChoiceField(
        label=_("Clinic or team"),
        required=False,
        error_messages={"invalid_choice": _("Choose one of the clinics or teams in the list.")},
    )

    def __init__(self, data: Any, user: Any) -> None:
        super().__init__(data)
        self.visible = list(Clinic.objects.visible_to(user).select_related("rules"))
        self.visible_teams = Team.objects.visible_to(user)
        self.today = today_at(self.visible)
        # A team of one clinic would only repeat that clinic.
        shared = self.visible_teams.alias(size=Count("rules")).filter(size__gt=1)
        teams = {f"team-{team.pk}": team.name for team in shared}
        clinics = {f"clinic-{clinic.pk}": clinic.name for clinic in self.visible}
        self.names = {"": _("All your clinics"), **teams, **clinics}
        groups = [(_("Teams"), teams), (_("Clinics"), clinics)]
        self.offer("scope", [("", self.names[""]), *(group for group in groups if group[1])])

    def offer(self, name: str, choices: list[Any]) -> None:
        cast(forms.ChoiceField, self.fields[name]).choices = choices

    @cached_property
    def clinics(self) -> list[Clinic]:
        def scopes(clinic: Clinic) -> list[str]:
            team = clinic.rules.team_id if hasattr(clinic, "rules") else None
            return ["", f"clinic-{clinic.pk}", f"team-{team}"]

        return [each for each in self.visible if self.cleaned_data["scope"] in scopes(each)]

    @property
    def scope_name(self) -> str:
        if len(self.clinics) == 1:
            return self.clinics[0].name
        if scope := self.cleaned_data["scope"]:
            return str(self.names[scope])
        return _("%d clinics") % len(self.clinics)


class DashboardForm(ScopeForm):
    period = forms.ChoiceField(
        label=_("Period"),
        choices=[(name, label) for name, (label, *_months) in PERIODS.items()],
        error_messages={"invalid_choice": _("Choose one of the periods in the list.")},
    )

    def __init__(self, data: dict[str, str], user: Any) -> None:
        super().__init__({"period": USUAL_PERIOD, **data}, user)

    @property
    def days(self) -> Period:
        return period_named(self.cleaned_data["period"], self.today)


class MonthForm(ScopeForm):
    month = forms.TypedChoiceField(
        label=_("Month"),
        coerce=lambda text: date.fromisoformat(f"{text}-01"),
        error_messages={"invalid_choice": _("Choose one of the months in the list.")},
    )

    def __init__(self, data: dict[str, str], user: Any) -> None:
        super().__init__(data, user)
        last_month = add_months(self.today, -1)
        self.data = {"month": f"{last_month:%Y-%m}", **data}
        first_day = Appointment.objects.filter(clinic=OuterRef("pk")).order_by("day").values("day")
        firsts = Clinic.objects.visible_to(user).annotate(first=Subquery(first_day[:1]))
        first = min(filter(None, [last_month, *firsts.values_list("first", flat=True)]))
        months = [add_months(self.today, -number) for number in range(MOST_MONTHS)]
        self.offer(
            "month",
            [(f"{m:%Y-%m}", date_format(m, "F Y")) for m in months if m >= first.replace(day=1)],
        )

    @property
    def days(self) -> Period:
        return Period.between(self.cleaned_data["month"], self.cleaned_data["month"], self.today)
