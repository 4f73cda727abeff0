from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from interventions.calls import Call
from interventions.models import Answer, Intervention
from interventions.queues import CALL_QUEUES
from interventions.worklists import Entry


class CallForm(forms.Form):
    attempt = forms.IntegerField(widget=forms.HiddenInput)
    result = forms.ChoiceField(choices=Intervention.Result)
    note = forms.CharField(
        label=_("Note"), required=False, max_length=2000, widget=forms.Textarea({"rows": 2})
    )
    do_not_call_again = forms.BooleanField(
        label=_("They asked not to be called again"), required=False
    )

    def __init__(self, entry: Entry, data: Any = None) -> None:
        super().__init__(data, initial={"attempt": entry.item.attempts + 1})
        # An answer about a visit that dropped out during the call is still worth keeping.
        self.visits = {f"visit_{each.appointment.pk}": each for each in entry.visits}
        self.asked = [name for name, each in self.visits.items() if each in entry.to_call_about]
        for name in self.visits:
            self.fields[name] = forms.ChoiceField(
                choices=Answer.Kind, required=False, widget=forms.RadioSelect
            )

    def questions(self) -> list[tuple[Any, forms.BoundField]]:
        return [(self.visits[name], self[name]) for name in self.asked]

    def clean(self) -> None:
        answers = self.cleaned_data
        answered = any(answers.get(name) for name in self.visits)
        if answers.get("result") != Intervention.Result.REACHED:
            if answered:
                self.add_error(None, _("You chose an answer, so save the call as reached."))
        elif not (answered or answers.get("note") or answers.get("do_not_call_again")):
            self.add_error(None, _("Choose what they said, or leave a note."))

    def call(self) -> Call:
        given = self.cleaned_data
        return Call(
            result=given["result"],
            answers={each.appointment: given[n] for n, each in self.visits.items() if given[n]},
            note=given["note"],
            do_not_call_again=given["do_not_call_again"],
        )


class WorklistForm(forms.Form):
    """Which list to show. Anything missing or invalid falls back to the usual one."""

    team = forms.IntegerField(required=False)
    date = forms.DateField(required=False, input_formats=["%Y-%m-%d"])
    queue = forms.ChoiceField(required=False, choices=[(q.value, q.label) for q in CALL_QUEUES])
