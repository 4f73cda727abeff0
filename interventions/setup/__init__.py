"""What an administrator does before the first list, and to tune the lists afterwards."""

from typing import Any

from interventions.models import Run


def needs_setting_up() -> bool:
    return not Run.objects.published().filter(is_replay=False).exists()


def starts_with_set_up(user: Any) -> bool:
    return user.has_perm("interventions.view_gettingstarted") and needs_setting_up()
