"""Where unknown statuses are given a meaning, and other held rows are accepted or dismissed."""

from hashlib import blake2b
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.decorators import permission_required
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from scheduling import audit, held_rows
from scheduling.admin.base import EVERY_CLINIC, PageAdmin, actor, admin_page
from scheduling.bulk import Among
from scheduling.models import HeldRow, Rejection, Source
from scheduling.rejections import patients_in
from scheduling.statuses import meaning_choices, status_key

PAGE = "admin:scheduling_heldrow_changelist"
DISMISS = "dismiss"
VALUES_SHOWN, ROWS_SHOWN = 100, 50
may_decide = permission_required("scheduling.change_heldrow", raise_exception=True)


class MeaningsForm(forms.Form):
    """A choice for each of a source's unknown statuses. None is ever suggested."""

    def __init__(self, source: Source, data: Any = None) -> None:
        super().__init__(data, prefix=f"source{source.pk}")
        self.source, unknown = source, held_rows.unknown_statuses(source)
        self.more = max(0, len(unknown) - VALUES_SHOWN)
        # Named for the value, because the list can change while the page is open.
        self.statuses = {
            blake2b(status_key(str(status)).encode(), digest_size=8).hexdigest(): status
            for status in unknown[:VALUES_SHOWN]
        }
        choices = [
            ("", _("Leave it for now")),
            *meaning_choices(),
            (DISMISS, _("Dismiss these rows")),
        ]
        for name, status in self.statuses.items():
            self.fields[name] = forms.ChoiceField(
                label=str(status), choices=choices, required=False
            )

    def rows(self) -> list[tuple[held_rows.UnknownStatus, forms.BoundField]]:
        return [(status, self[name]) for name, status in self.statuses.items()]

    def chosen(self) -> dict[str, str]:
        return {str(self.statuses[name]): m for name, m in self.cleaned_data.items() if m}


class TickedForm(forms.Form):
    rows = forms.ModelMultipleChoiceField(Rejection.objects.filter(is_held=True))
    decision = forms.ChoiceField(choices=[("accept", "accept"), (DISMISS, DISMISS)])


def review(request: HttpRequest) -> HttpResponse:
    job, queued = held_rows.replay_held_rows.latest(), Rejection.objects.queued().count()
    if "progress" in request.GET:
        # Polled every second, so it shows no patient and logs nothing.
        return render(request, "scheduling/replay_progress.html", {"job": job, "queued": queued})
    waiting = Rejection.objects.waiting()
    sources = Source.objects.filter(
        pk__in=waiting.exclude(unknown_status="").values("batch__source")
    )
    at_odds = waiting.filter(unknown_status="").select_related("batch__source", "batch__replay_of")
    page = Paginator(at_odds.order_by("-batch", "line"), ROWS_SHOWN).get_page(request.GET.get("p"))
    if shown := [row.pk for row in page]:
        patients = patients_in(Rejection.objects.filter(Among("pk", shown)))
        audit.record(audit.Action.VIEWED, "List of held rows", by=actor(request), patients=patients)
    return admin_page(
        request,
        "scheduling/held_rows.html",
        _("Held rows"),
        forms=[MeaningsForm(source) for source in sources],
        page=page,
        job=job,
        queued=queued,
    )


@may_decide
@require_POST
@transaction.atomic
def give_meanings(request: HttpRequest, source: int) -> HttpResponse:
    form = MeaningsForm(get_object_or_404(Source, pk=source), request.POST)
    if not (form.is_valid() and (chosen := form.chosen())):
        messages.warning(request, _("Choose a meaning for at least one status."))
        return redirect(PAGE)
    if unwanted := [value for value, meaning in chosen.items() if meaning == DISMISS]:
        count = held_rows.dismiss(held_rows.rows_with(unwanted, form.source), by=actor(request))
        messages.success(request, _("Rows dismissed: %d.") % count)
    if meanings := {value: meaning for value, meaning in chosen.items() if meaning != DISMISS}:
        count = held_rows.map_statuses(form.source, meanings, by=actor(request))
        messages.success(
            request, _("Saved in the source's status map. Rows to replay: %d.") % count
        )
    return redirect(PAGE)


@may_decide
@require_POST
def settle(request: HttpRequest) -> HttpResponse:
    if not (form := TickedForm(request.POST)).is_valid():
        messages.warning(request, _("Tick at least one row."))
    elif form.cleaned_data["decision"] == DISMISS:
        count = held_rows.dismiss(form.cleaned_data["rows"], by=actor(request))
        messages.success(request, _("Rows dismissed: %d.") % count)
    else:
        count = held_rows.accept(form.cleaned_data["rows"], by=actor(request))
        messages.success(request, _("Rows accepted: %d.") % count)
    return redirect(PAGE)


@admin.register(HeldRow)
class HeldRowAdmin(PageAdmin):
    also_needs = [EVERY_CLINIC]
    pages = [
        ("", review, "changelist"),
        ("<int:source>/meanings/", give_meanings, "meanings"),
        ("settle/", settle, "settle"),
    ]
