from django.contrib import admin

from scheduling.admin.base import SystemWideAdmin
from scheduling.models import Source


@admin.register(Source)
class SourceAdmin(SystemWideAdmin):
    list_display = ["name", "timezone", "first_loaded_at"]
