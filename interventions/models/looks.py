from django.db import models

from interventions.models.pilots import Pilot


class InterimLook(models.Model):
    """A day on which somebody saw a pilot's results before they were final."""

    pilot = models.ForeignKey(Pilot, models.CASCADE, related_name="looks", db_index=False)
    day = models.DateField()

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["pilot", "day"], name="looks_count_once_a_day")
        ]

    def __str__(self) -> str:
        return f"Look on {self.day}"
