"""Choosing what counts as a miss."""

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from risk.labels import POLICIES, Policy
from risk.models import PolicyChoice
from scheduling import audit
from scheduling.admin.base import actor, admin_page


def policy_page(request: HttpRequest) -> HttpResponse:
    may_choose = request.user.has_perm("risk.add_policychoice")
    if request.method == "POST":
        if not may_choose:
            raise PermissionDenied
        if not (policy := POLICIES.get(request.POST.get("policy", ""))):
            raise BadRequest
        choose_policy(policy, by=actor(request))
        messages.success(request, _("The policy in force is %s.") % policy.name)
        return redirect(request.path)
    return admin_page(
        request,
        "risk/policy.html",
        _("Label policy"),
        policies=POLICIES.values(),
        in_force=PolicyChoice.in_force(),
        choices=PolicyChoice.objects.order_by("-pk"),
        may_choose=may_choose,
    )


@transaction.atomic
def choose_policy(policy: Policy, *, by: str) -> None:
    if (before := PolicyChoice.in_force()) != policy:
        choice = PolicyChoice.objects.create(policy=policy.key, chosen_by=by)
        changes = {"policy": (before.key, policy.key)}
        audit.record(audit.Action.CHANGED, "Label policy", by=by, subject=choice, changes=changes)
