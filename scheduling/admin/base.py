"""What the three apps' admin pages share."""

from collections.abc import Callable
from typing import Any, ClassVar

from django.contrib import admin
from django.contrib.auth.decorators import permission_required
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.utils.translation import gettext as _
from unfold.paginator import InfinitePaginator

from scheduling import audit
from scheduling.admin.audited import AuditedAdmin
from scheduling.admin.audited import actor as actor
from scheduling.admin.changes import changes_in
from scheduling.models import Clinic
from scheduling.models.clinics import EVERY_CLINIC as EVERY_CLINIC


class ShowupAdmin(AuditedAdmin):
    """Nothing is deleted here: history answers who did what, and what we knew then."""

    list_per_page = 50
    # Permissions needed on top of the model's own.
    also_needs: ClassVar[list[str]] = []
    # What an empty list says about how it fills, and the words on its button for adding.
    when_empty: Any = ""
    add_label: Any = ""

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perms(self.also_needs) and super().has_view_permission(request, obj)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perms(self.also_needs) and super().has_add_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        may_change: bool = super().has_change_permission(request, obj)
        return may_change and request.user.has_perms(self.also_needs)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def viewable_or_404(self, request: HttpRequest, object_id: str) -> Any:
        """For a page of our own in place of the change form."""
        if not self.has_view_permission(request):
            raise PermissionDenied
        if not (found := self.get_object(request, object_id)):
            raise Http404
        return found

    def page(self, route: str, view: Any, name: str, *needs: str) -> URLPattern:
        guarded = permission_required(needs, raise_exception=True)(view)
        name = f"{self.opts.app_label}_{self.opts.model_name}_{name}"
        page: URLPattern = path(route, self.admin_site.admin_view(guarded), name=name)
        return page

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Django would filter by any column, and so give away one that no page shows."""
        filters = self.get_list_filter(request) if request else self.list_filter
        offered = [one[0] if isinstance(one, tuple | list) else one for one in filters]
        columns = [f.name for f in self.opts.fields if not (f.is_relation or f.primary_key)]
        name = lookup.partition("__")[0]
        is_hidden = name in columns and name not in [*offered, self.date_hierarchy]
        return not is_hidden and super().lookup_allowed(lookup, value, request)

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> Any:
        obj = self.viewable_or_404(request, object_id)
        if not self.has_view_permission(request, obj):
            raise PermissionDenied
        # What was done about a patient can tell of their visits to other clinics.
        if self.patients_in([obj]) and not request.user.has_perm(EVERY_CLINIC):
            raise PermissionDenied
        self.log_view(request, obj)
        page = Paginator(audit.history_of(obj), self.list_per_page).get_page(request.GET.get("p"))
        return admin_page(
            request,
            "scheduling/history.html",
            _("History of %s") % obj,
            opts=self.opts,
            original=obj,
            page=page,
            rows=[(entry, list(changes_in(entry, request.user))) for entry in page],
        )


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
    """For pages that show something of every clinic."""

    also_needs = [EVERY_CLINIC]


class NamesPatients:
    """Keeps patients out of autocomplete and the theme's search box, whose views go unlogged."""

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, term: str) -> Any:
        if request.resolver_match and request.resolver_match.url_name in ("autocomplete", "search"):
            return queryset.none(), False
        return super().get_search_results(request, queryset, term)  # type: ignore[misc]

    def render_change_form(self, request: HttpRequest, context: Any, **options: Any) -> Any:
        context["show_history"] = request.user.has_perm(EVERY_CLINIC)
        return super().render_change_form(request, context, **options)  # type: ignore[misc]


class PageAdmin(ReadOnly, ShowupAdmin):
    """Has pages of our own in place of the usual list and form. All take the view permission."""

    # Each page's route, view and name. The menu opens the one named "changelist".
    pages: ClassVar[list[tuple[str, Callable[..., Any], str]]]

    def get_urls(self) -> list[URLPattern]:
        may_view = f"{self.opts.app_label}.view_{self.opts.model_name}"
        return [self.page(*page, may_view, *self.also_needs) for page in self.pages]


class VisibleClinicFilter(admin.RelatedFieldListFilter):
    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list:
        return list(Clinic.objects.visible_to(request.user).values_list("pk", "name"))


def tag(text: Any, tone: str = "plain") -> str:
    return format_html('<span class="su-tag su-{}">{}</span>', tone, text)


def admin_page(request: HttpRequest, template: str, title: str, **context: Any) -> TemplateResponse:
    return TemplateResponse(
        request, template, {**admin.site.each_context(request), "title": title, **context}
    )
