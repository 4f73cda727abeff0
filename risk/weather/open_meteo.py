"""Forecasts from Open-Meteo (CC BY 4.0), for clinics that have been given coordinates."""

import json
import logging
from datetime import date, timedelta
from http.client import HTTPException
from typing import Any
from urllib.parse import urlencode
from urllib.request import urlopen

import polars as pl
from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from risk.models import Weather
from risk.weather.storing import RANGES, store_forecasts
from scheduling.clock import ALWAYS, FOREVER, Clocks
from scheduling.models import Clinic

logger = logging.getLogger(__name__)

# Each measure's hourly variable, in Open-Meteo's default units, and how a day is made of hours.
# Past forecasts come only by the hour, so today's are taken the same way.
VARIABLES = {
    "max_temperature_c": ("temperature_2m", pl.max),
    "precipitation_mm": ("precipitation", pl.sum),
    "max_wind_kmh": ("wind_speed_10m", pl.max),
}
FEWEST_HOURS = 23
FRESH_FOR = timedelta(hours=6)
# Between them these cover scoring from one to five days ahead.
PAST_LEADS = (2, 4, 6)
DAYS_PER_REQUEST = 90


class WeatherUnavailable(Exception):
    pass


def with_coordinates(clinics: QuerySet[Clinic]) -> QuerySet[Clinic]:
    return clinics.exclude(latitude=None).exclude(longitude=None)


def refresh_forecasts(clinics: QuerySet[Clinic]) -> None:
    """An outage is logged and no more: scoring goes on with the last forecast, or none."""
    fresh = Weather.objects.filter(known_from__gt=timezone.now() - FRESH_FOR)
    for clinic in with_coordinates(clinics).exclude(pk__in=fresh.values("clinic")):
        try:
            (days,) = _fetch(settings.OPEN_METEO_URL, clinic, [""], seconds=5, forecast_days=16)
        except WeatherUnavailable as outage:
            logger.warning("No forecast for clinic %s: %s", clinic.pk, outage)
            return
        store_forecasts(days.with_columns(known_from=timezone.now()))


def fetch_past_forecasts(clinic: Clinic, first: date, last: date) -> int:
    """What was forecast at the time, rather than what happened, for training to learn from."""
    suffixes, stored = [f"_previous_day{lead}" for lead in PAST_LEADS], 0
    while first <= last:
        until = min(last, first + timedelta(DAYS_PER_REQUEST - 1))
        url = settings.OPEN_METEO_HISTORY_URL
        by_lead = _fetch(url, clinic, suffixes, seconds=60, start_date=first, end_date=until)
        for lead, days in zip(PAST_LEADS, by_lead, strict=True):
            # Each hour was forecast that many days before it, so the last hour decides.
            issued = Clocks([clinic.timezone]).day_end(pl.col("day") - timedelta(lead))
            stored += store_forecasts(days.with_columns(known_from=issued))
        first = until + timedelta(1)
    return stored


def _fetch(
    url: str, clinic: Clinic, suffixes: list[str], seconds: int, **period: Any
) -> list[pl.DataFrame]:
    hourly = ",".join(name + suffix for suffix in suffixes for name, _ in VARIABLES.values())
    query = {"latitude": clinic.latitude, "longitude": clinic.longitude, "hourly": hourly}
    query |= {"timezone": clinic.timezone, **period}
    if settings.OPEN_METEO_KEY:
        query["apikey"] = settings.OPEN_METEO_KEY
    try:
        # The address is the operator's own setting.
        with urlopen(f"{url}?{urlencode(query)}", timeout=seconds) as response:  # noqa: S310
            hours = pl.DataFrame(json.load(response)["hourly"], strict=False)
        return [_by_day(hours, suffix).with_columns(clinic_id=clinic.pk) for suffix in suffixes]
    except (OSError, HTTPException) as error:
        raise WeatherUnavailable(f"Open-Meteo could not be reached ({error}).") from None
    except (
        ValueError,
        KeyError,
        TypeError,
        OverflowError,
        RecursionError,
        pl.exceptions.PolarsError,
    ):
        raise WeatherUnavailable("Open-Meteo's reply was not a forecast.") from None


def _by_day(hours: pl.DataFrame, suffix: str) -> pl.DataFrame:
    hours = hours.with_columns(pl.exclude("time").cast(pl.Float64))
    measures = {
        measure: pl.when(pl.col(name + suffix).count() >= FEWEST_HOURS).then(of_day(name + suffix))
        for measure, (name, of_day) in VARIABLES.items()
    }
    days = hours.group_by(day=pl.col("time").str.head(10).str.to_date("%Y-%m-%d")).agg(**measures)
    days = days.with_columns(
        pl.when(pl.col(name).is_between(*bounds)).then(name) for name, bounds in RANGES.items()
    )
    is_real = pl.col("day").is_between(ALWAYS.date(), FOREVER.date())
    return days.filter(is_real, pl.any_horizontal(pl.col(*VARIABLES).is_not_null()))
