from collections.abc import Iterator
from typing import Any

from django.apps import AppConfig
from django.conf import settings
from django.core import checks
from django.utils.translation import gettext_lazy as _


class SchedulingConfig(AppConfig):
    name = "scheduling"
    verbose_name = _("Scheduling")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        checks.register(the_apps_have_their_settings, "showup")


def the_apps_have_their_settings(**options: Any) -> Iterator[checks.Error]:
    """Here, for a project that lists the three apps by hand. The others are in showup/checks."""
    if not hasattr(settings, "SHOWUP_PARTS"):
        hint = "End your settings with `add_showup(vars())`, from showup.project."
        yield checks.Error("Showup's settings are missing.", hint, id="showup.E001")
