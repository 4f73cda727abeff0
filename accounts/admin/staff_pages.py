from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.admin import Group, User  # type: ignore[attr-defined]
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django_otp.plugins.otp_static.admin import StaticDevice
from django_otp.plugins.otp_totp.admin import TOTPDevice

from accounts import links, staff
from accounts.admin.staff_form import StaffForm
from accounts.admin.standing import STANDINGS, STEPS, StandingFilter, with_standing
from interventions.roles import ADMINISTRATOR
from scheduling.admin.base import SystemWideAdmin, actor, admin_page

# These pages would let anyone who reached them raise their rights or read a colleague's key.
admin.site.unregister([User, Group, StaticDevice, TOTPDevice])


@admin.register(User)
class StaffAdmin(SystemWideAdmin):
    form = StaffForm
    change_form_template = "accounts/staff.html"
    fields = ["first_name", "last_name", "username", "email", "roles", "every_clinic", "works_at"]
    list_display = ["name", "roles", "works_at", "status", "two_factor", "last_login"]
    list_filter = [StandingFilter, "groups", "clinics"]
    search_fields = ["username", "first_name", "last_name", "email"]
    ordering = ["-is_active", "first_name", "username"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        users = with_standing(super().get_queryset(request))
        return users.prefetch_related("groups", "clinics", "user_permissions")

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        return ["username"] if obj else []

    def has_change_permission(self, request: Any, obj: User | None = None) -> bool:
        is_barred = obj and staff.why_not_managed(obj, request.user)
        return not is_barred and super().has_change_permission(request, obj)

    @admin.display(description=_("name"), ordering="first_name")
    def name(self, user: User) -> str:
        return f"{name} ({user})" if (name := user.get_full_name()) else user.username

    @admin.display(description=_("roles"))
    def roles(self, user: User) -> Any:
        return _("Superuser") if user.is_superuser else ", ".join(map(str, user.groups.all()))

    @admin.display(description=_("every clinic"), boolean=True)
    def every_clinic(self, user: User) -> bool:
        is_administrator = any(role.name == ADMINISTRATOR for role in user.groups.all())
        return user.is_superuser or is_administrator or staff.has_every_clinic(user)

    @admin.display(description=_("clinics"))
    def works_at(self, user: User) -> Any:
        if self.every_clinic(user):
            return _("All")
        clinics = user.clinics.all()
        return ", ".join(map(str, clinics)) if len(clinics) < 3 else _("%d clinics") % len(clinics)

    @admin.display(description=_("status"), ordering="standing")
    def status(self, user: Any) -> str:
        return format_html('<span class="su-tag {1}">{0}</span>', *STANDINGS[user.standing])

    @admin.display(description=_("two-factor"), ordering="has_two_factor")
    def two_factor(self, user: Any) -> Any:
        return _("On") if user.has_two_factor else _("Off")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return super().changelist_view(request, {"title": _("Staff")})

    def render_change_form(self, request: Any, context: Any, **options: Any) -> Any:
        if user := options.get("obj"):
            context["status"] = self.status(user)
            context["why_not"] = staff.why_not_managed(user, request.user)
            context["steps"] = {key: step for key, step in STEPS.items() if step.applies_to(user)}
        context["show_save_and_continue"] = context["show_save_and_add_another"] = False
        context["title"] = self.name(user) if user else _("Invite a colleague")
        return super().render_change_form(request, context, **options)

    def save_model(self, request: Any, obj: User, form: Any, change: bool) -> None:
        if change:
            # Only what the form shows is taken from it: a reset may have come in between.
            obj = self.take_charge_of(obj, request)
            for name in ("first_name", "last_name", "email"):
                setattr(obj, name, form.cleaned_data[name])
        given = form.cleaned_data
        staff.admit(obj, given["roles"], given["works_at"], given["every_clinic"])

    def response_add(self, request: HttpRequest, obj: User, *args: Any, **kw: Any) -> HttpResponse:
        return self.hand_over_link(request, obj)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.step_view)
        step = path("<int:object_id>/step/<name>/", view, name="auth_user_step")
        return [step, *super().get_urls()]

    def step_view(self, request: HttpRequest, object_id: int, name: str) -> HttpResponse:
        user = self.viewable_or_404(request, str(object_id))
        if not self.has_change_permission(request, user):
            raise PermissionDenied
        if not (step := STEPS.get(name)):
            raise Http404
        if step.applies_to(user):
            if request.method != "POST":
                page = {"colleague": user, "name": self.name(user), "step": step}
                return admin_page(request, "accounts/step.html", step.label, **page)
            with transaction.atomic():
                user = self.take_charge_of(user, request)
                step.take(user, by=actor(request))
            if step.gives_link:
                return self.hand_over_link(request, user)
            messages.success(request, _("Done. %s") % step.consequence)
        return redirect("admin:auth_user_change", user.pk)

    def take_charge_of(self, user: User, request: Any) -> User:
        try:
            return staff.take_charge_of(user, by=request.user)
        except staff.NotAllowed as refusal:
            raise PermissionDenied(refusal) from None

    def hand_over_link(self, request: HttpRequest, user: User) -> HttpResponse:
        if links.send(user):
            messages.success(request, _("A link to choose a password has gone to %s.") % user.email)
            return redirect("admin:auth_user_changelist")
        # A page rather than a message, which would keep the link in the session.
        page = {"link": request.build_absolute_uri(links.path_for(user)), "days": links.DAYS_VALID}
        title = _("A link for %s") % self.name(user)
        return admin_page(request, "accounts/link.html", title, colleague=user, **page)
