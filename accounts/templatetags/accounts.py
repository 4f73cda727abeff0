from typing import Any

from django import template
from django.conf import settings
from django.contrib.auth.models import User

from accounts import sessions

register = template.Library()


@register.inclusion_tag("accounts/idle.html", takes_context=True)
def idle_timer(context: template.RequestContext) -> dict[str, Any]:
    return {
        "path": context.request.path,
        "csrf_token": context.get("csrf_token"),
        "idle_seconds": sessions.idle_seconds(),
        "note_seconds": sessions.seconds_between_notes(),
    }


@register.simple_tag
def lockout_minutes() -> int:
    return int(settings.AXES_COOLOFF_TIME.total_seconds() // 60)


@register.simple_tag
def anyone_has_an_account() -> bool:
    return User.objects.exists()
