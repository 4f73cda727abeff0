"""The addresses of the pages for callers and the front desk."""

from django.contrib import admin

from interventions.models import DaySheet, FollowUp, PatientSearch, Rebooking, WorkItem
from interventions.views import (
    card,
    day_sheet,
    follow_ups,
    new_times,
    patients,
    rebooking,
    worklist,
)
from scheduling.admin.base import PageAdmin


@admin.register(WorkItem)
class WorkItemAdmin(PageAdmin):
    pages = [
        ("", worklist.worklist, "changelist"),
        ("next/<int:team>/<slug:queue>/", worklist.next_patient, "next"),
        ("sheet/<int:team>/<slug:form>/", worklist.sheet, "sheet"),
        ("<int:pk>/", card.card, "change"),
        ("<int:pk>/claim/", card.claim, "claim"),
        ("<int:pk>/release/", card.release, "release"),
        ("<int:pk>/remove/", card.remove, "remove"),
    ]


@admin.register(PatientSearch)
class PatientSearchAdmin(PageAdmin):
    pages = [
        ("", patients.search, "changelist"),
        ("<int:pk>/", patients.patient, "change"),
        ("<int:pk>/list/", patients.add, "list"),
        ("calls/<int:pk>/undo/", patients.undo, "undo"),
        ("visits/<int:pk>/times/", new_times.new_times, "times"),
    ]


@admin.register(FollowUp)
class FollowUpAdmin(PageAdmin):
    pages = [
        ("", follow_ups.to_do, "changelist"),
        ("sheet/<slug:form>/", follow_ups.sheet, "sheet"),
        ("<int:pk>/state/", follow_ups.change, "state"),
    ]


@admin.register(Rebooking)
class RebookingAdmin(PageAdmin):
    pages = [
        ("", rebooking.to_rebook, "changelist"),
        ("sheet/<slug:form>/", rebooking.sheet, "sheet"),
        ("<int:pk>/settle/", rebooking.settle, "settle"),
    ]


@admin.register(DaySheet)
class DaySheetAdmin(PageAdmin):
    pages = [
        ("", day_sheet.day_sheet, "changelist"),
        ("sheet/<int:clinic>/<slug:form>/", day_sheet.sheet, "sheet"),
        ("<int:pk>/mark/", day_sheet.mark, "mark"),
    ]
