from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from interventions.reports.forms import ScopeForm
from interventions.reports.periods import DAY, Period
from risk.planning.replay import Proposal

USUAL = {"weeks": 4, "high_risk": 20, "kept": 50, "overbooked": 1, "variation": 30}


def _one_of(label: Any, choices: Mapping[int, Any]) -> forms.TypedChoiceField:
    refusal = _("Choose one of the values in the list.")
    return forms.TypedChoiceField(
        label=label, choices=choices, coerce=int, error_messages={"invalid_choice": refusal}
    )


class ProposalForm(ScopeForm):
    """Its steps are coarse, so that two replays seldom differ by just one patient."""

    weeks = _one_of(
        _("Period"), {4: _("Past 4 weeks"), 8: _("Past 8 weeks"), 13: _("Past 13 weeks")}
    )
    high_risk = _one_of(_("High risk is from"), {n: f"{n}%" for n in (10, 15, 20, 30, 40, 50)})
    kept = _one_of(
        _("A shorter slot is"), {75: _("Three quarters"), 50: _("Half"), 25: _("A quarter")}
    )
    overbooked = _one_of(_("Overbooked a day"), {n: n for n in (1, 2, 3, 5)})
    variation = _one_of(
        _("Visit lengths vary"), {0: _("Not at all"), 30: _("By 30%"), 60: _("By 60%")}
    )

    def __init__(self, data: dict[str, str], user: Any) -> None:
        super().__init__({**USUAL, **data}, user)

    @property
    def days(self) -> Period:
        return Period(self.today - timedelta(weeks=self.cleaned_data["weeks"]), self.today - DAY)

    @property
    def proposal(self) -> Proposal:
        given = self.cleaned_data
        return Proposal(
            high_risk_from=given["high_risk"] / 100,
            share_kept=given["kept"] / 100,
            most_overbooked=given["overbooked"],
            variation=given["variation"] / 100,
        )
