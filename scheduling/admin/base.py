"""What the three apps' admin pages share."""

from collections.abc import Callable
from typing import Any, ClassVar

from django.contrib import admin
from django.contrib.auth.decorators import permission_required
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from unfold.admin import ModelAdmin
from unfold.paginator import InfinitePaginator

from scheduling.models import Clinic


class ShowupAdmin(ModelAdmin):
    """Nothing is deleted here: history answers who did what, and what we knew then."""

    list_per_page = 50

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def viewable_or_404(self, request: HttpRequest, object_id: str) -> Any:
        """For a page of our own in place of the change form."""
        if not self.has_view_permission(request):
            raise PermissionDenied
        if not (found := self.get_object(request, object_id)):
            raise Http404
        return found


class ReadOnly:
    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class Uncounted:
    """For lists so long that counting them would take longer than showing a page."""

    paginator = InfinitePaginator
    show_full_result_count = False


class ScopedAdmin(ShowupAdmin):
    """For models whose queryset knows what is `visible_to` a user."""

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        visible: QuerySet = super().get_queryset(request).visible_to(request.user)
        return visible


class SystemWideAdmin(ShowupAdmin):
    """For pages that show patient data from every clinic."""

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        sees_all = request.user.has_perm("scheduling.see_every_clinic")
        return sees_all and bool(super().has_view_permission(request, obj))


class PageAdmin(ReadOnly, ShowupAdmin):
    """Has pages of our own in place of the usual list and form. All take the view permission."""

    # Each page's route, view and name. The menu opens the one named "changelist".
    pages: ClassVar[list[tuple[str, Callable[..., Any], str]]]

    def get_urls(self) -> list[URLPattern]:
        app, model = self.opts.app_label, self.opts.model_name
        may_view = permission_required(f"{app}.view_{model}", raise_exception=True)
        return [
            path(route, self.admin_site.admin_view(may_view(view)), name=f"{app}_{model}_{name}")
            for route, view, name in self.pages
        ]


class VisibleClinicFilter(admin.RelatedFieldListFilter):
    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list:
        return list(Clinic.objects.visible_to(request.user).values_list("pk", "name"))


def admin_page(request: HttpRequest, template: str, title: str, **context: Any) -> TemplateResponse:
    return TemplateResponse(
        request, template, {**admin.site.each_context(request), "title": title, **context}
    )


def actor(request: HttpRequest) -> str:
    return request.user.get_username()
