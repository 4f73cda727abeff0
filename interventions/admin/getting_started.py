from django.contrib import admin

from interventions.models import GettingStarted
from interventions.setup import steps, uploading
from scheduling.admin.base import PageAdmin


@admin.register(GettingStarted)
class GettingStartedAdmin(PageAdmin):
    pages = [
        ("", steps.getting_started, "changelist"),
        ("import/", uploading.upload, "import"),
        ("train/", steps.train_now, "train"),
        ("run/", steps.run_now, "run"),
    ]
