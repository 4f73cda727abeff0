"""Finds entries in the audit log. Every filter and page is a walk along an index."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from scheduling.clock import first_instant
from scheduling.models import AuditEntry, Patient
from scheduling.models.audit import AuditedPatient


def day_field(label: Any) -> forms.DateField:
    return forms.DateField(
        label=label,
        required=False,
        widget=forms.DateInput({"type": "date"}),
        validators=[MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(2999, 1, 1))],
    )


class AuditSearch(forms.Form):
    # Posted, and swapped for `record`, so that no address holds a patient's id.
    patient = forms.CharField(label=_("Patient id or record number"), required=False)
    record = forms.RegexField(r"^\d{1,18}(-\d{1,18})*$", required=False, widget=forms.HiddenInput)
    who = forms.CharField(label=_("Who"), required=False, widget=forms.TextInput({"list": "staff"}))
    action = forms.ChoiceField(
        label=_("Action"), choices=[("", _("Any")), *AuditEntry.Action.choices], required=False
    )
    since = day_field(_("From"))
    until = day_field(_("To"))
    after = forms.ModelChoiceField(AuditEntry.objects.all(), required=False)

    def clean_record(self) -> QuerySet[Patient]:
        numbers = self.cleaned_data["record"]
        found = Patient.objects.filter(pk__in=numbers.split("-") if numbers else [])
        if numbers and not found:
            raise forms.ValidationError(_("There is no such patient."))
        return found

    def clean(self) -> None:
        if typed := self.cleaned_data.get("patient"):
            found = Patient.objects.filter(Q(external_id=typed) | Q(record_number=typed))
            if not found:
                self.add_error("patient", _("No patient has this id or record number."))
            self.cleaned_data["record"] = found

    def as_query(self) -> dict[str, Any]:
        given = {name: self.cleaned_data[name] for name in ("who", "action", "since", "until")}
        given["record"] = "-".join(str(patient.pk) for patient in self.cleaned_data["record"])
        return {name: value for name, value in given.items() if value}

    def patients(self) -> list[int]:
        """Every record of the people asked about, merged ones included."""
        return [one.pk for patient in self.cleaned_data["record"] for one in patient.records()]

    def entries(self) -> QuerySet[AuditEntry]:
        given, zone = self.cleaned_data, timezone.get_current_timezone_name()
        entries = AuditEntry.objects.order_by("-at", "-pk")
        if patients := self.patients():
            links = AuditedPatient.objects.filter(patient__in=patients)
            entries = entries.filter(pk__in=links.values("entry"))
        if given["who"]:
            entries = entries.filter(actor=given["who"])
        if given["action"]:
            entries = entries.filter(action=given["action"])
        if given["since"]:
            entries = entries.filter(at__gte=first_instant(given["since"], zone))
        if given["until"]:
            entries = entries.filter(at__lt=first_instant(given["until"] + timedelta(1), zone))
        return entries


def older_than(entry: AuditEntry | None, entries: QuerySet[AuditEntry]) -> QuerySet[AuditEntry]:
    if not entry:
        return entries
    return entries.filter(at__lte=entry.at).exclude(at=entry.at, pk__gte=entry.pk)


def in_blocks(entries: QuerySet[AuditEntry], size: int) -> Iterator[list[AuditEntry]]:
    last = None
    while block := list(older_than(last, entries)[:size]):
        yield block
        last = block[-1]
