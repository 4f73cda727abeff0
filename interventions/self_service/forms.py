from django import forms
from django.utils.translation import gettext_lazy as _

from interventions.models import FollowUp

LONGEST_NOTE = 300
Kind = FollowUp.Kind
HELP = {
    Kind.TRANSPORT.value: _("Getting there"),
    Kind.INTERPRETER.value: _("An interpreter"),
    Kind.COST.value: _("The cost"),
    Kind.CHILDCARE.value: _("Childcare"),
    Kind.ACCESS.value: _("A disability or access need"),
    Kind.RING.value: _("Something else: please ring me"),
}


class Note(forms.CharField):
    widget = forms.Textarea(attrs={"rows": 3, "aria-describedby": "note-hint"})

    def to_python(self, value: str | None) -> str:
        # A browser counts a line break as one character, and sends two.
        return (super().to_python(value) or "").replace("\r\n", "\n")


class MoveForm(forms.Form):
    note = Note(label=_("Which days and times suit you?"), required=False, max_length=LONGEST_NOTE)


class HelpForm(forms.Form):
    kinds = forms.MultipleChoiceField(
        label=_("What would you like help with?"),
        choices=list(HELP.items()),
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": _("Choose at least one.")},
    )
    note = Note(label=_("Anything to add?"), required=False, max_length=LONGEST_NOTE)
