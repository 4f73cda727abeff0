from pathlib import Path

from django import template
from django.contrib.staticfiles import finders
from django.db.models import QuerySet
from django.utils.safestring import SafeString

from risk.models import Alert

register = template.Library()


@register.simple_tag
def open_alerts() -> QuerySet[Alert]:
    return Alert.objects.filter(cleared_at=None)


@register.simple_tag
def inline_static(name: str) -> SafeString:
    """One of our own stylesheets, for a report that has to stand alone."""
    return SafeString(Path(str(finders.find(name))).read_text("utf-8"))


@register.filter
def per_hundred(share: float | None) -> float | None:
    return None if share is None else 100 * share
