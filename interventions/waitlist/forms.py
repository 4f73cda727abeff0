from datetime import timedelta
from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.dates import WEEKDAYS_ABBR
from django.utils.translation import gettext_lazy as _

from interventions.models import WaitlistEntry
from scheduling.models import Appointment, Provider, VisitType
from scheduling.statuses import Status

DATE, TIME = (
    forms.DateInput({"type": "date"}, "%Y-%m-%d"),
    forms.TimeInput({"type": "time"}, "%H:%M"),
)
WISHES = [
    *("priority", "waiting_since", "provider", "visit_type", "duration_minutes", "weekdays"),
    *("earliest_time", "latest_time", "first_day", "last_day", "notice_hours", "note"),
]


class VisitChoice(forms.ModelChoiceField):
    def label_from_instance(self, visit: Appointment) -> str:
        return _("An earlier time than %s") % visit.when


class EntryForm(forms.ModelForm):
    """For an entry whose patient and clinic are set."""

    instead_of = VisitChoice(None, label=_("Wants"), required=False, empty_label=_("A new visit"))
    weekdays = forms.MultipleChoiceField(
        label=_("Days"),
        choices=[(str(number + 1), name) for number, name in WEEKDAYS_ABBR.items()],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": _("Choose at least one day.")},
    )

    class Meta:
        model = WaitlistEntry
        fields = ["instead_of", *WISHES]
        labels = {"provider": _("With"), "visit_type": _("Visit type")}
        widgets = {
            **dict.fromkeys(["waiting_since", "first_day", "last_day"], DATE),
            **dict.fromkeys(["earliest_time", "latest_time"], TIME),
        }

    def __init__(self, data: Any, entry: WaitlistEntry) -> None:
        super().__init__(data, instance=entry, label_suffix="")
        self.initial["weekdays"] = list(entry.weekdays)
        fields: dict[str, Any] = self.fields
        for name, model, label in [
            ("provider", Provider, _("Anyone")),
            ("visit_type", VisitType, _("Any")),
        ]:
            fields[name].queryset = in_use(model, name, entry)
            fields[name].empty_label = label
        if entry.pk:
            del fields["instead_of"]
            return
        fields["instead_of"].queryset = booked = Appointment.objects.filter(
            patient__in=entry.patient.records(),
            clinic=entry.clinic,
            status=Status.BOOKED,
            day__gt=entry.waiting_since,
        ).order_by("day", "start")
        self.initial["instead_of"] = booked.first()

    def clean_weekdays(self) -> str:
        return "".join(sorted(set(self.cleaned_data["weekdays"])))


def in_use(model: Any, name: str, entry: WaitlistEntry) -> QuerySet:
    """The providers or visit types of the clinic's recent diary, and the entry's own."""
    since = timezone.localdate() - timedelta(days=90)
    recent = Appointment.objects.filter(clinic=entry.clinic, day__gte=since)
    own = getattr(entry, f"{name}_id")
    found: QuerySet = model.objects.filter(Q(pk__in=recent.values(name)) | Q(pk=own))
    return found
