from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.views import PasswordResetConfirmView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse_lazy
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters

from accounts import links
from accounts.forms import ChangePasswordForm, ChoosePasswordForm, ForgottenForm
from scheduling.admin.base import admin_page


def forgotten(request: HttpRequest) -> HttpResponse:
    form = ForgottenForm(request.POST or None) if settings.EMAIL_IS_SET_UP else None
    if form and form.is_valid():
        links.send_on_request(form.cleaned_data["email"])
        messages.success(request, _("If that address has an account, a link is on its way."))
        return redirect("admin:login")
    return admin_page(request, "accounts/forgotten.html", _("Forgotten password"), form=form)


class ChoosePassword(PasswordResetConfirmView):
    form_class = ChoosePasswordForm
    template_name = "accounts/choose_password.html"
    success_url = reverse_lazy("admin:login")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        title = _("Choose a password") if self.validlink else _("This link no longer works")
        page = {"title": title, "days": links.DAYS_VALID}
        return admin.site.each_context(self.request) | context | page

    def form_valid(self, form: ChoosePasswordForm) -> HttpResponse:
        messages.success(self.request, _("Saved. Now log in as %s.") % form.user.get_username())
        return super().form_valid(form)


@sensitive_post_parameters()
def change_password(request: HttpRequest) -> HttpResponse:
    form = ChangePasswordForm(request.user, request.POST or None, request=request)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, _("Your password is changed. Your other sessions have ended."))
        return redirect("admin:index")
    return admin_page(request, "accounts/change_password.html", _("Change password"), form=form)
