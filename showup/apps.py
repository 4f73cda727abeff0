from django.apps import AppConfig
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured


class ShowupConfig(AppConfig):
    name = "showup"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        if not hasattr(settings, "SHOWUP_PARTS"):
            raise ImproperlyConfigured("End your settings with showup.project.add_showup(vars()).")
        from celery import current_app
        from django.contrib import admin

        from showup import checks  # noqa: F401
        from showup.operations import workers
        from showup.site import ShowupSite

        # Before the admin's own `ready` looks for pages to put on it.
        admin.site = admin.sites.site = ShowupSite()
        if "operations" in settings.SHOWUP_PARTS:
            workers.connect()
        if settings.CELERY_TASK_ALWAYS_EAGER and current_app.main == "default":
            # The project has no Celery app, and this stand-in would look for a broker.
            current_app.config_from_object("django.conf:settings", namespace="CELERY")
