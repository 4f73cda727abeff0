"""Who can come in, and what they can see."""

from typing import Any

from django.conf import settings
from django.contrib.auth import get_user_model

from accounts.admin.standing import STANDINGS, with_standing
from interventions.roles import DUTIES
from scheduling.models.clinics import EVERY_CLINIC


def roles() -> list[dict[str, Any]]:
    return [{"name": name, "duties": duties} for name, duties in DUTIES.items()]


def staff() -> list[dict[str, Any]]:
    """Those who have left can't log in, and are not shown."""
    users = with_standing(get_user_model().objects.filter(is_active=True, is_staff=True))
    return [
        {
            "username": user.get_username(),
            "name": user.get_full_name(),
            "standing": STANDINGS[user.standing][0],
            "roles": [group.name for group in user.groups.all()],
            "is_superuser": user.is_superuser,
            "every_clinic": user.has_perm(EVERY_CLINIC),
            "clinics": [clinic.name for clinic in user.clinics.all()],
            "has_two_factor": user.has_two_factor,
            "joined_at": user.date_joined,
            "last_login": user.last_login,
        }
        for user in users.prefetch_related("groups", "clinics").order_by("username")
    ]


def logging_in() -> dict[str, Any]:
    return {
        "requires_two_factor": settings.REQUIRE_TWO_FACTOR,
        "idle_minutes": settings.IDLE_MINUTES,
        "wrong_passwords_allowed": settings.AXES_FAILURE_LIMIT,
        "requires_https": settings.SECURE_SSL_REDIRECT,
    }
