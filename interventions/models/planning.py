from django.db import models


class StoredTrackRecord(models.Model):
    """What the past says about forecasts. It can be deleted, and is then worked out again."""

    # The day, the label policy and the nights that it was worked out with.
    basis = models.CharField(max_length=200, unique=True)
    record = models.JSONField()

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return f"Track record for {self.basis}"
