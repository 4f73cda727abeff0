"""What an administrator does before the first list, and to tune the lists afterwards."""

from interventions.models import Run


def needs_setting_up() -> bool:
    return not Run.objects.published().exists()
