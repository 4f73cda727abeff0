from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext_lazy as _

from scheduling.admin import import_pages
from scheduling.admin.base import ReadOnly, SystemWideAdmin
from scheduling.bulk import Among
from scheduling.models import Batch, Rejection
from scheduling.rejections import patients_in


@admin.register(Batch)
class BatchAdmin(ReadOnly, SystemWideAdmin):
    list_display = [
        *("name", "source", "actor", "started_at", "state"),
        *("rows", "created", "updated", "unchanged", "rejected_rows"),
    ]
    list_filter = ["source", "channel"]
    list_select_related = ["source", "replay_of"]

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view
        return [
            path(
                "<int:pk>/rejected.csv", view(self.rejected_view), name="scheduling_batch_rejected"
            ),
            path("<int:pk>/undo/", view(self.undo_view), name="scheduling_batch_undo"),
            *super().get_urls(),
        ]

    def change_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kw: Any
    ) -> HttpResponse:
        return import_pages.overview(request, self.viewable_or_404(request, object_id))

    def rejected_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        return import_pages.rejected_rows(request, self.viewable_or_404(request, str(pk)))

    def undo_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        return import_pages.undo(request, self.viewable_or_404(request, str(pk)))

    @admin.display(description=_("import"))
    def name(self, batch: Batch) -> str:
        return str(batch)

    @admin.display(description=_("state"))
    def state(self, batch: Batch) -> str:
        return batch.state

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
    fields = ["batch", "line", "cause", "is_held", "state", "settled_by", "values"]
    list_select_related = ["batch__replay_of"]
    # A row can describe someone of whom we hold no record.
    always_shows_patients = True

    def patients_in(self, objects: Iterable[Rejection]) -> list[int]:
        return patients_in(Rejection.objects.filter(Among("pk", [each.pk for each in objects])))

    @admin.display(description=_("appointment id"))
    def appointment_id(self, rejection: Rejection) -> str | None:
        return str(rejection.row.get("appointment_id") or "")[:40] or None

    @admin.display(description=_("row"))
    def values(self, rejection: Rejection) -> str:
        given = sorted(pair for pair in rejection.row.items() if pair[1] is not None)
        return format_html_join("", "<div><strong>{}</strong>: {}</div>", given)
