import polars as pl

from risk.features.weather import MEASURES
from risk.models import Weather

KEY = ["clinic_id", "day", "known_from"]
# Anything beyond these is a fault, or a code for "not known".
RANGES = dict(zip(MEASURES, [(-70, 60), (0, 2000), (0, 450)], strict=True))


def store_forecasts(forecasts: pl.DataFrame) -> int:
    """Takes `clinic_id`, `day`, `known_from` and the measures. Returns how many were new."""
    rows = forecasts.select(*KEY, *MEASURES).unique(KEY, keep="last")
    before = Weather.objects.count()
    stored = (Weather(**row) for row in rows.iter_rows(named=True))
    Weather.objects.bulk_create(
        stored, batch_size=2000, update_conflicts=True, unique_fields=KEY, update_fields=MEASURES
    )
    return Weather.objects.count() - before
