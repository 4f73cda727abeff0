from django.contrib import admin

from interventions import views
from interventions.models import WorkItem
from scheduling.admin.base import PageAdmin


@admin.register(WorkItem)
class WorkItemAdmin(PageAdmin):
    pages = [
        ("", views.worklist, "changelist"),
        ("<int:pk>/", views.card, "change"),
        ("<int:pk>/claim/", views.claim, "claim"),
        ("<int:pk>/release/", views.release, "release"),
        ("next/<int:team>/<slug:queue>/", views.claim_next, "next"),
    ]
