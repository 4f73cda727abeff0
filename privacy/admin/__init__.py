from django.contrib import admin

from privacy.admin import governance, requests, retention
from privacy.models import Erasure, Governance, Retention
from scheduling.admin.base import PageAdmin, SystemWideAdmin


@admin.register(Governance)
class GovernanceAdmin(PageAdmin, SystemWideAdmin):
    pages = [("", governance.page, "changelist"), ("download/", governance.download, "download")]


@admin.register(Retention)
class RetentionAdmin(PageAdmin, SystemWideAdmin):
    pages = [("", retention.page, "changelist")]


@admin.register(Erasure)
class ErasureAdmin(PageAdmin, SystemWideAdmin):
    pages = [
        ("", requests.search, "changelist"),
        ("readmit/", requests.readmit_page, "readmit"),
        ("patient/<int:pk>/", requests.patient_page, "patient"),
        ("patient/<int:pk>/export/", requests.download, "export"),
        ("patient/<int:pk>/erase/", requests.erase_page, "erase"),
    ]
