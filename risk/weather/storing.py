import polars as pl

from risk.features.weather import MEASURES
from risk.models import Weather


def store_forecasts(forecasts: pl.DataFrame) -> int:
    """Takes `clinic_id`, `day`, `known_from` and the measures. Returns how many were new."""
    rows = forecasts.select("clinic_id", "day", "known_from", *MEASURES)
    before = Weather.objects.count()
    stored = (Weather(**row) for row in rows.iter_rows(named=True))
    Weather.objects.bulk_create(stored, batch_size=2000, ignore_conflicts=True)
    return Weather.objects.count() - before
