"""The call card of a patient on a list."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from interventions import calls, claims
from interventions.cards import Card
from interventions.list_changes import CannotChange, remove_from_list
from interventions.models import WorkItem
from interventions.views.call_form import CallForm
from interventions.views.pages import needs, page_of_patients, staff_member
from interventions.views.worklist import list_url
from interventions.worklists import entry_for

may_call = needs("interventions.change_workitem")


def card(request: HttpRequest, pk: int) -> HttpResponse:
    item = _item(request, pk)
    if request.method == "POST" and not request.user.has_perm("interventions.change_workitem"):
        raise PermissionDenied
    shown = Card(item.patient, request.user, entry_for(item))
    with timezone.override(item.team.timezone):
        form = CallForm(shown, request.POST or None)
        if form.is_valid():
            try:
                calls.record_call(item, form.call(), by=staff_member(request))
            except calls.AlreadyRecorded:
                return _back_to_list(item)
            except claims.CannotCall as refusal:
                form.add_error(None, str(refusal))
            else:
                return _back_to_list(item)
        return page_of_patients(
            request,
            "card",
            _("Call"),
            [item.patient_id],
            card=shown,
            item=item,
            form=form,
            is_calling=item.claimed_by == request.user or form.is_bound,
            undoable=calls.undoable_call(staff_member(request)),
            list_url=list_url(item.run, item.queue),
        ).render()


@require_POST
@may_call
def claim(request: HttpRequest, pk: int) -> HttpResponse:
    item = _item(request, pk)
    try:
        claims.claim(item, by=staff_member(request))
    except claims.CannotCall as refusal:
        messages.warning(request, str(refusal))
        return _back_to_list(item)
    return redirect("admin:interventions_workitem_change", item.pk)


@require_POST
@may_call
def release(request: HttpRequest, pk: int) -> HttpResponse:
    item = _item(request, pk)
    claims.release(item, by=staff_member(request))
    return _back_to_list(item)


@require_POST
@needs("interventions.add_listchange")
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    item = _item(request, pk)
    try:
        remove_from_list(item, request.POST.get("reason", ""), by=staff_member(request))
    except CannotChange as refusal:
        messages.warning(request, str(refusal))
        return redirect("admin:interventions_workitem_change", item.pk)
    messages.success(request, _("%s is off the list.") % item.patient)
    return _back_to_list(item)


def _item(request: HttpRequest, pk: int) -> WorkItem:
    items = WorkItem.objects.visible_to(request.user)
    return get_object_or_404(items.select_related("run__team", "team", "patient"), pk=pk)


def _back_to_list(item: WorkItem) -> HttpResponse:
    return redirect(list_url(item.run, item.queue))
