from django.db import models

from scheduling.models import Clinic


class Weather(models.Model):
    """One forecast for a clinic's day. A later forecast is another row."""

    clinic = models.ForeignKey(Clinic, models.CASCADE, related_name="+", db_index=False)
    day = models.DateField()
    known_from = models.DateTimeField()
    max_temperature_c = models.FloatField(null=True)
    precipitation_mm = models.FloatField(null=True)
    max_wind_kmh = models.FloatField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["clinic", "day", "known_from"], name="forecast_is_stored_once"
            )
        ]

    def __str__(self) -> str:
        return f"Forecast for {self.day}"
