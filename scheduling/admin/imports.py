from django.contrib import admin
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext_lazy as _

from scheduling.admin.base import ReadOnly, ShowupAdmin, SystemWideAdmin
from scheduling.models import Batch, Rejection


@admin.register(Batch)
class BatchAdmin(ReadOnly, ShowupAdmin):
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

    @admin.display(description=_("appointment id"))
    def appointment_id(self, rejection: Rejection) -> str | None:
        return str(rejection.row.get("appointment_id") or "")[:40] or None

    @admin.display(description=_("row"))
    def values(self, rejection: Rejection) -> str:
        given = sorted(pair for pair in rejection.row.items() if pair[1] is not None)
        return format_html_join("", "<div><strong>{}</strong>: {}</div>", given)
