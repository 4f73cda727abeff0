from django.contrib import admin

from interventions.models import GettingStarted
from interventions.setup import steps
from interventions.setup.importing import mapping_pages, running_pages
from scheduling.admin.base import PageAdmin


@admin.register(GettingStarted)
class GettingStartedAdmin(PageAdmin):
    pages = [
        ("", steps.getting_started, "changelist"),
        ("import/", mapping_pages.file, "import"),
        ("import/<uuid:upload_id>/", mapping_pages.columns, "import_columns"),
        ("import/<uuid:upload_id>/statuses/", mapping_pages.statuses, "import_statuses"),
        ("import/<uuid:upload_id>/preview/", mapping_pages.preview, "import_preview"),
        ("import/<uuid:upload_id>/discard/", mapping_pages.discard, "import_discard"),
        ("import/<uuid:upload_id>/dry-run/", running_pages.dry_run, "import_dry_run"),
        ("import/<uuid:upload_id>/progress/", running_pages.progress, "import_progress"),
        ("train/", steps.train_now, "train"),
        ("run/", steps.run_now, "run"),
    ]
