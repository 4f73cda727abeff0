from django.db import models


class TaskTally(models.Model):
    """How often a task has ended in one way. Kept here, where every worker's can be added up."""

    task = models.CharField(max_length=200)
    outcome = models.CharField(max_length=20)
    runs = models.PositiveBigIntegerField(default=0)
    seconds = models.FloatField(default=0)
    last_at = models.DateTimeField()

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["task", "outcome"], name="outcome_is_tallied_once")
        ]

    def __str__(self) -> str:
        return f"{self.task}: {self.outcome}"
