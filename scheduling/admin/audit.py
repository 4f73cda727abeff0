from collections.abc import Iterator

import polars as pl
from django.contrib import admin
from django.contrib.auth import get_user_model
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode
from django.utils.translation import gettext as _

from scheduling import audit
from scheduling.admin.audit_search import AuditSearch, in_blocks, older_than
from scheduling.admin.base import PageAdmin, SystemWideAdmin, actor, admin_page
from scheduling.admin.changes import changes_in
from scheduling.audit import Action
from scheduling.models import AuditEntry
from scheduling.spreadsheets import guarded

PAGE_ROWS, BLOCK_ROWS = 50, 5000
COLUMNS = ["entry", "when", "who", "action", "what", "subject", "changes", "patients"]


def log_page(request: HttpRequest) -> HttpResponseBase:
    form = AuditSearch(request.POST or request.GET)
    users = get_user_model()
    context = {"form": form, "staff": users.objects.values_list(users.USERNAME_FIELD, flat=True)}
    if form.is_valid():
        if "export" in request.POST:
            return export(request, form)
        if request.POST:
            return redirect(
                reverse("admin:scheduling_auditentry_changelist", query=form.as_query())
            )
        found = list(older_than(form.cleaned_data["after"], form.entries())[: PAGE_ROWS + 1])
        context |= {
            "rows": [(entry, list(changes_in(entry))) for entry in found[:PAGE_ROWS]],
            "last": found[PAGE_ROWS - 1] if found[PAGE_ROWS:] else None,
            "is_filtered": bool(form.as_query()),
        }
        if patients := form.patients():
            audit.record(Action.VIEWED, "Audit log", by=actor(request), patients=patients)
    return admin_page(request, "scheduling/audit_log.html", _("Audit log"), **context)


def entry_page(request: HttpRequest, pk: int) -> HttpResponse:
    entry = get_object_or_404(AuditEntry, pk=pk)
    page = Paginator(entry.patients.order_by("pk"), PAGE_ROWS).get_page(request.GET.get("p"))
    if shown := [patient.pk for patient in page]:
        audit.record(Action.VIEWED, f"Audit entry {pk}", by=actor(request), patients=shown)
    return admin_page(
        request,
        "scheduling/audit_entry.html",
        _("Audit entry %d") % pk,
        entry=entry,
        changes=list(changes_in(entry)),
        page=page,
        erased=entry.patient_count - page.paginator.count,
    )


def export(request: HttpRequest, form: AuditSearch) -> StreamingHttpResponse:
    what = f"Audit log ({urlencode(form.as_query()) or 'all'})"
    audit.record(Action.EXPORTED, what, by=actor(request), patients=form.patients())
    return StreamingHttpResponse(
        csv_blocks(form.entries()),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": 'attachment; filename="audit-log.csv"'},
    )


def csv_blocks(entries: QuerySet[AuditEntry]) -> Iterator[str]:
    yield pl.DataFrame(schema=COLUMNS).write_csv(include_bom=True)
    for block in in_blocks(entries, BLOCK_ROWS):
        rows = pl.DataFrame([_cells(entry) for entry in block], COLUMNS, orient="row")
        texts = (guarded(pl.col(name)).alias(name) for name in ("who", "what", "changes"))
        yield rows.with_columns(texts).write_csv(include_header=False)


def _cells(entry: AuditEntry) -> tuple:
    when = timezone.localtime(entry.at).isoformat(timespec="seconds")
    changes = "\n".join(f"{label}: {old} → {new}" for label, old, new in changes_in(entry))
    return (
        *(entry.pk, when, entry.actor, entry.action),
        *(entry.what, entry.subject, changes, entry.patient_count),
    )


@admin.register(AuditEntry)
class AuditEntryAdmin(PageAdmin, SystemWideAdmin):
    pages = [("", log_page, "changelist"), ("<int:pk>/", entry_page, "change")]
