from django.contrib import admin

from interventions.models import WaitlistEntry
from interventions.waitlist import views
from scheduling.admin.base import PageAdmin


@admin.register(WaitlistEntry)
class WaitlistAdmin(PageAdmin):
    pages = [
        ("", views.waiting, "changelist"),
        ("freed/", views.freed, "freed"),
        ("patients/<int:pk>/", views.add, "join"),
        ("<int:pk>/", views.change, "change"),
        ("<int:pk>/remove/", views.remove, "remove"),
        ("offers/<int:pk>/", views.answer, "answer"),
    ]
