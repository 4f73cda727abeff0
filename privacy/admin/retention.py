"""Setting the periods. None is saved until the page has shown what it would delete."""

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from privacy.models import Purge, Retention
from privacy.retention.periods import first_day_kept, holding_pilot
from privacy.retention.purging import count_due, set_periods
from privacy.retention.rules import titled
from scheduling.admin.base import actor, admin_page
from scheduling.admin.widgets import NumberOf

PERIODS = [field.name for field in Retention._meta.fields if field.editable]
PURGES_SHOWN = 7


class PeriodsForm(forms.ModelForm):
    class Meta:
        model = Retention
        fields = PERIODS
        widgets = {
            name: NumberOf(_("days") if name.endswith("_days") else _("months")) for name in PERIODS
        }

    @property
    def summary(self) -> str:
        return ",".join(str(self.cleaned_data[name]) for name in PERIODS)


def page(request: HttpRequest) -> HttpResponse:
    may_change = request.user.has_perm("privacy.change_retention")
    if request.method == "POST" and not may_change:
        raise PermissionDenied
    form, preview = PeriodsForm(request.POST or None, instance=Retention.current()), None
    if form.is_valid():
        if request.POST.get("save") == form.summary:
            set_periods(form.instance, by=actor(request))
            messages.success(request, _("Saved. The next daily purge uses these periods."))
            return redirect(request.path)
        preview = {
            "due": titled(count_due(form.instance)),
            "first_day": first_day_kept(form.instance),
            "pilot": holding_pilot(form.instance),
        }
    purges = Purge.objects.order_by("-pk")[:PURGES_SHOWN]
    return admin_page(
        request,
        "privacy/retention.html",
        str(_("Retention")),
        form=form,
        may_change=may_change,
        preview=preview,
        purges=[(purge, titled(purge.counts)) for purge in purges],
    )
