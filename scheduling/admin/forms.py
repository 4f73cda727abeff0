"""Forms whose answers go through ingest, like any other source's records."""

from typing import Any, cast

import polars as pl
from django import forms
from django.db import transaction
from django.utils.translation import gettext_lazy as _
from unfold import widgets

from scheduling import audit
from scheduling.audit import Action
from scheduling.columns import LONGEST_TEXT
from scheduling.ingest import Delivery, Reading, ingest
from scheduling.ingest.delivery import SKIPPED
from scheduling.ingest.records import rows_from_records
from scheduling.ingest.values import NOTHING_BUT_NAMES
from scheduling.models import Appointment, Batch, Clinic, ClinicCode, Patient, Source
from scheduling.outcomes import too_early_for
from scheduling.statuses import CALLED_OFF, OUTCOME_CHOICES, ChangedBy, Status


def text_field(label: Any, **options: Any) -> forms.CharField:
    widget = widgets.UnfoldAdminTextInputWidget
    return forms.CharField(label=label, max_length=LONGEST_TEXT, widget=widget, **options)


def local_time_field(label: Any, **options: Any) -> forms.CharField:
    """Kept as text, so that ingest places it on the clinic's clock and not the server's."""
    widget = widgets.UnfoldAdminTextInputWidget({"type": "datetime-local"})
    return forms.CharField(label=label, widget=widget, help_text=_("The clinic's time."), **options)


class IngestForm(forms.Form):
    def deliver(self, source: Source, record: dict[str, Any], *, by: str) -> bool:
        """Whether the record was accepted. If not, the cause becomes the form's error."""
        rows, reading = rows_from_records([record]), Reading(date_order="ymd")
        receipt = ingest(Delivery(rows, source.name, Batch.Channel.ADMIN, by, reading))
        for cause in receipt.rows.filter(pl.col("result").is_in(["rejected", SKIPPED]))["problem"]:
            self.add_error(None, cause)
        return not self.errors


class OutcomeForm(IngestForm):
    status = forms.ChoiceField(
        label=_("What happened"),
        choices=[*OUTCOME_CHOICES, (Status.BOOKED, _("Nothing yet: it is still booked"))],
        widget=widgets.UnfoldAdminRadioSelectWidget,
    )
    changed_by = forms.ChoiceField(
        label=_("If cancelled or moved, by whom"),
        choices=[("", _("Not known")), *ChangedBy.choices],
        required=False,
        widget=widgets.UnfoldAdminSelectWidget,
    )
    changed_at = local_time_field(_("If cancelled or moved, when"), required=False)

    def __init__(self, appointment: Appointment, *args: Any) -> None:
        super().__init__(*args)
        self.appointment = appointment

    def clean_status(self) -> str:
        status: str = self.cleaned_data["status"]
        if reason := too_early_for(status, self.appointment):
            raise forms.ValidationError(reason)
        return status

    @transaction.atomic
    def save(self, *, by: str) -> bool:
        answers = self.cleaned_data
        record = answers if answers["status"] in CALLED_OFF else {"status": answers["status"]}
        record = {**record, "appointment_id": self.appointment.external_id}
        if not self.deliver(self.appointment.source, record, by=by):
            return False
        before, after = self.appointment, Appointment.objects.get(pk=self.appointment.pk)
        audit.record(
            Action.CHANGED,
            "Outcome of an appointment",
            by=by,
            patients=[after.patient_id],
            subject=after,
            changes={"status": (before.get_status_display(), after.get_status_display())},
        )
        return True


class CodeField(forms.ModelChoiceField):
    def label_from_instance(self, code: Any) -> str:
        return f"{code.clinic} ({code.source})"


class BookingForm(IngestForm):
    clinic = CodeField(None, label=_("Clinic"), widget=widgets.UnfoldAdminSelectWidget)
    appointment_id = text_field(_("Appointment id"), help_text=_("As in the scheduling system."))
    patient_id = text_field(_("Patient id"), help_text=_("As in the scheduling system."))
    start = local_time_field(_("Start"))
    booked_at = local_time_field(_("Booked at"), required=False)

    def __init__(self, user: Any, *args: Any) -> None:
        super().__init__(*args)
        self.user = user
        codes = ClinicCode.objects.filter(clinic__in=Clinic.objects.visible_to(user))
        cast(CodeField, self.fields["clinic"]).queryset = codes.select_related("clinic", "source")

    def clean(self) -> None:
        code, external_id = (self.cleaned_data.get(name) for name in ("clinic", "appointment_id"))
        if external_id in NOTHING_BUT_NAMES:
            self.add_error("appointment_id", _("This is not an id."))
        elif (
            code
            and Appointment.objects.filter(source=code.source, external_id=external_id).exists()
        ):
            self.add_error("appointment_id", _("This id is already in use."))
        if code and self.is_another_clinics_patient(code.source):
            self.add_error("patient_id", _("An administrator has to add this patient's visit."))

    def is_another_clinics_patient(self, source: Source) -> bool:
        """Booking one in would be a way to read their record."""
        known = Patient.objects.filter(
            source=source, external_id=self.cleaned_data.get("patient_id"), has_own_id=True
        )
        return known.exists() and not known.visible_to(self.user).exists()

    @transaction.atomic
    def save(self, *, by: str) -> bool:
        code = self.cleaned_data["clinic"]
        record = {**self.cleaned_data, "clinic": code.code, "status": Status.BOOKED}
        if not self.deliver(code.source, record, by=by):
            return False
        added = Appointment.objects.get(
            source=code.source, external_id=record["appointment_id"], is_current=True
        )
        audit.record(Action.ADDED, "Appointment", by=by, patients=[added.patient_id], subject=added)
        return True
