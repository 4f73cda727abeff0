from django.contrib import admin

from interventions.models import Dashboard, MonthlyReport
from interventions.reports import views
from scheduling.admin.base import PageAdmin


@admin.register(Dashboard)
class DashboardAdmin(PageAdmin):
    pages = [("", views.dashboard, "changelist")]


@admin.register(MonthlyReport)
class MonthlyReportAdmin(PageAdmin):
    pages = [("", views.monthly_report, "changelist"), ("csv/", views.monthly_csv, "csv")]
