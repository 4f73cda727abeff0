from collections.abc import Iterable

from django.contrib import admin
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext_lazy as _

from scheduling.admin.base import ReadOnly, SystemWideAdmin
from scheduling.models import Appointment, Batch, Patient, Rejection


@admin.register(Batch)
class BatchAdmin(ReadOnly, SystemWideAdmin):
    list_display = [
        *("name", "source", "actor", "started_at", "is_finished"),
        *("rows", "created", "updated", "unchanged", "rejected_rows"),
    ]
    list_filter = ["source", "channel"]

    @admin.display(description=_("import"))
    def name(self, batch: Batch) -> str:
        return str(batch)

    @admin.display(description=_("finished"), boolean=True)
    def is_finished(self, batch: Batch) -> bool:
        return batch.finished_at is not None

    @admin.display(description=_("rejected"))
    def rejected_rows(self, batch: Batch) -> str:
        if not batch.rejected:
            return "0"
        url = reverse("admin:scheduling_rejection_changelist", query={"batch": batch.pk})
        return format_html('<a class="su-link" href="{}">{}</a>', url, batch.rejected)


@admin.register(Rejection)
class RejectionAdmin(ReadOnly, SystemWideAdmin):
    list_display = ["line", "batch", "appointment_id", "cause", "is_held"]
    list_filter = ["is_held"]
    ordering = ["-batch", "line"]
    fields = ["batch", "line", "cause", "is_held", "values"]
    list_select_related = ["batch"]
    # A row can describe someone of whom we hold no record.
    always_shows_patients = True

    def patients_in(self, objects: Iterable[Rejection]) -> list[int]:
        rows = [(rejection.batch.source_id, rejection.row) for rejection in objects]
        found = []
        for model, column, patient in (
            (Patient, "patient_id", "pk"),
            (Appointment, "appointment_id", "patient"),
        ):
            named = {(source, str(row.get(column))) for source, row in rows}
            held = model.objects.filter(external_id__in=[name for _source, name in named])
            for source, name, pk in held.values_list("source", "external_id", patient):
                if (source, name) in named:
                    found.append(pk)
        return found

    @admin.display(description=_("appointment id"))
    def appointment_id(self, rejection: Rejection) -> str | None:
        return str(rejection.row.get("appointment_id") or "")[:40] or None

    @admin.display(description=_("row"))
    def values(self, rejection: Rejection) -> str:
        given = sorted(pair for pair in rejection.row.items() if pair[1] is not None)
        return format_html_join("", "<div><strong>{}</strong>: {}</div>", given)
