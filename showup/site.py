"""The admin site, which a project's own pages share with ours."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from unfold.admin import ModelAdmin, StackedInline, TabularInline
from unfold.sites import UnfoldAdminSite


class ShowupSite(UnfoldAdminSite):
    def register(self, model_or_iterable: Any, admin_class: Any = None, **options: Any) -> None:
        """Unless it is built on the theme's class, a page lacks its Add button and its actions."""
        page = _themed(admin_class or admin.ModelAdmin, ModelAdmin)
        if page is not admin_class:
            page.inlines = [_themed(inline, _inline_like(inline)) for inline in page.inlines]
        super().register(model_or_iterable, page, **options)

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> Any:
        """Once a request. The page and its menu both ask, and it is slow to make."""
        made = vars(request).setdefault("showup_app_lists", {})
        if app_label not in made:
            made[app_label] = super().get_app_list(request, app_label)
        return made[app_label]

    def get_sidebar_list(self, request: HttpRequest) -> list[dict[str, Any]]:
        """Our menu, then the project's other pages by app."""
        from scheduling.admin.audited import AuditedAdmin  # Importing it registers pages.

        groups: list[dict[str, Any]] = super().get_sidebar_list(request)
        listed = {item["link"] for group in groups for item in group["items"]}
        others = {m for m, page in self._registry.items() if not isinstance(page, AuditedAdmin)}
        for app in self.get_app_list(request) if others else []:
            items = [
                {"title": page["name"], "link": page["admin_url"], "icon": "table"}
                for page in app["models"]
                if page["model"] in others and page["admin_url"] not in {None, *listed}
            ]
            if items:
                items = self._get_navigation_items(request, items)
                groups.append({"title": app["name"], "items": items})
        return groups


def _themed(theirs: Any, theme: type) -> Any:
    if issubclass(theirs, theme):
        return theirs
    bases = (theme,) if issubclass(theme, theirs) else (theirs, theme)
    return type(theirs.__name__, bases, {"__module__": theirs.__module__})


def _inline_like(inline: type) -> Any:
    return TabularInline if "tabular" in getattr(inline, "template", "") else StackedInline
