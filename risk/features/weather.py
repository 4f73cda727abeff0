"""The forecast for the visit's day, as it stood when the visit was scored."""

import polars as pl
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy as title

from risk.features.declaration import Family, Values, topic
from risk.history import History, as_known

MEASURES = ["max_temperature_c", "precipitation_mm", "max_wind_kmh"]


def gather(history: History, visits: pl.DataFrame) -> list[pl.DataFrame]:
    return [as_known(visits, history.weather, ["clinic", "day"])]


@topic(title("The weather forecast"), **{name: pl.col(name) for name in MEASURES})
def forecast(values: Values) -> str | None:
    temperature, rain, wind = (values[name] for name in MEASURES)
    if (rain or 0) >= 2:
        return _("Rain or snow is forecast")
    if (wind or 0) >= 40:
        return _("Strong wind is forecast")
    if temperature is not None and not 3 < temperature < 30:
        return _("%d °C is forecast") % round(float(temperature))
    return None


FAMILY = Family("weather", title("Weather"), "booking", [forecast], gather)
