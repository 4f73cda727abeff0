"""What the calls achieved."""

from django.contrib import admin
from django.contrib.auth.decorators import permission_required
from django.urls import URLPattern, path

from interventions.models import CutOffEstimate
from interventions.pilots.cut_off.views import cut_off_page
from interventions.pilots.results import views
from scheduling.admin.base import PageAdmin


@admin.register(CutOffEstimate)
class CutOffEstimateAdmin(PageAdmin):
    pages = [("", cut_off_page, "changelist")]


class ReportPages:
    """Adds each pilot's report to the admin of pilots."""

    def get_urls(self) -> list[URLPattern]:
        may_view = permission_required("interventions.view_pilot", raise_exception=True)
        pages = [
            ("", views.report_page, "pilot_report"),
            ("file/", views.report_file, "pilot_report_file"),
            ("csv/", views.report_rows, "pilot_report_csv"),
        ]
        ours = [
            path(f"<int:pk>/report/{route}", admin.site.admin_view(may_view(view)), name=name)
            for route, view, name in pages
        ]
        return [*ours, *super().get_urls()]  # type: ignore[misc]
