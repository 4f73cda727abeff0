from django.contrib import admin

from interventions.models import DiaryWhatIf, ExpectedAttendance
from interventions.planning import views
from scheduling.admin.base import PageAdmin


@admin.register(ExpectedAttendance)
class ExpectedAttendanceAdmin(PageAdmin):
    pages = [("", views.expected_attendance, "changelist")]


@admin.register(DiaryWhatIf)
class DiaryWhatIfAdmin(PageAdmin):
    pages = [("", views.diary_what_if, "changelist")]
