"""Clinics that differ, and families of patients with habits."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
import polars as pl
from numpy.random import Generator

from scheduling.simulation import world


def pick(rng: Generator, options: Sequence[Any], count: int, shares: Any = None) -> pl.Series:
    return pl.Series(options).gather(rng.choice(len(options), count, p=shares))


def make_clinics(rng: Generator, count: int, variety: float) -> pl.DataFrame:
    """`variety` scales how far clinics differ in what makes their visits likely to be missed."""
    places, kinds = world.PLACES, world.SPECIALTIES
    specialties = [kinds[number % len(kinds)] for number in range(count)]
    rounds = len(places) * len(kinds)
    return pl.DataFrame(
        {
            "clinic": [
                f"{places[n % len(places)]} {specialty.name} {n // rounds or ''}".strip()
                for n, specialty in enumerate(specialties)
            ],
            "specialty": [specialty.name for specialty in specialties],
            "usual_lead_days": [specialty.usual_lead_days for specialty in specialties],
            "clinic_effect": [s.effect for s in specialties] + rng.normal(0, 0.25, count),
            "lead_effect": rng.normal(0.35, 0.1 * variety, count),
            "early_effect": rng.normal(0.3, 0.25 * variety, count),
            "distance_effect": rng.normal(0.15, 0.1 * variety, count),
            "size": rng.uniform(0.7, 1.3, count),
        }
    )


def make_visit_types() -> pl.DataFrame:
    types = [
        (specialty.name, number, *visit_type)
        for specialty in world.SPECIALTIES
        for number, visit_type in enumerate(specialty.visit_types)
    ]
    names = ["specialty", "type_number", "visit_type", "duration_minutes", "type_effect"]
    return pl.DataFrame(types, names, orient="row", infer_schema_length=None)


def make_patients(rng: Generator, count: int, today: date, history_days: int) -> pl.DataFrame:
    households = _households(rng, max(1, count * 2 // 3))
    members = households[rng.integers(len(households), size=count)]
    age = rng.triangular(1, 52, 92, count)
    is_female = pl.Series(rng.random(count) < 0.55)
    female, male = (pick(rng, names, count) for names in (world.FEMALE_NAMES, world.MALE_NAMES))
    habit = rng.normal(0, 0.7, count)
    # A new job, a move or an illness: from some day on, one patient in five behaves differently.
    later_habit = np.where(rng.random(count) < 0.2, rng.normal(0, 0.9, count), habit)
    number = (pl.int_range(pl.len()) + 1).cast(pl.String).str.zfill(7)
    patients = members.with_columns(
        patient_id="P" + number,
        record_number="MRN" + number,
        given_name=female.zip_with(is_female, male),
        sex=pl.when(is_female).then(pl.lit("female")).otherwise(pl.lit("male")),
        birth_date=pl.lit(today) - pl.duration(days=pl.lit(age * 365.25 + history_days).cast(int)),
        interpreter=(pl.col("language") != "English") & pl.Series(rng.random(count) < 0.5),
        do_not_contact=pl.Series(rng.random(count) < 0.01),
        uses_portal=pl.Series(rng.random(count) < 0.75 - age / 200 - habit / 8),
        patient_effect=pl.col("household_effect")
        + pl.Series(0.7 * np.exp(-(((age - 24) / 16) ** 2))),
        habit=habit,
        later_habit=later_habit,
        habit_changes=pl.lit(today)
        - pl.duration(days=pl.lit(rng.integers(history_days, size=count))),
        # A few patients account for many of the visits.
        need=rng.lognormal(0, 0.9, count).clip(max=12),
    )
    name = pl.concat_str("given_name", "family_name", separator=".").str.to_lowercase()
    return patients.with_columns(email=name + "@example.org")


def make_details(rng: Generator, patients: pl.DataFrame, today: date) -> pl.DataFrame:
    """What a caller needs to know of each patient. None of it bears on whether they come."""
    count = len(patients)

    def some(share: float) -> pl.Expr:
        return pl.lit(pl.Series(rng.random(count) < share))

    def phone() -> pl.Expr:
        return pl.lit(_phones(rng, rng.integers(100, 200, count)))

    age = (pl.lit(today) - pl.col("birth_date")).dt.total_days() / 365.25
    has_carer = (age < 18) | ((age >= 85) & some(0.4))
    carer = pl.lit(pick(rng, [*world.FEMALE_NAMES, *world.MALE_NAMES], count))
    return patients.select(
        other_phone=pl.when(age >= 18, some(0.3)).then(phone()),
        carer_name=pl.when(has_carer).then(carer + " " + pl.col("family_name")),
        carer_phone=pl.when(has_carer).then(phone()),
        admitted=some(0.003),
    )


def _phones(rng: Generator, lines: np.ndarray) -> pl.Series:
    areas = pick(rng, world.AREA_CODES, len(lines)).cast(pl.String)
    return "+1 " + areas + " 555 0" + pl.Series(lines).cast(pl.String)


def _households(rng: Generator, count: int) -> pl.DataFrame:
    shares, effects = zip(*world.INSURANCE.values(), strict=True)
    insurance = rng.choice(len(shares), count, p=shares)
    lines = rng.integers(100, 200, count)
    return pl.DataFrame(
        {
            "family_name": pick(rng, world.FAMILY_NAME_STARTS, count)
            + pick(rng, world.FAMILY_NAME_ENDS, count),
            "phone": _phones(rng, lines),
            "postcode": pl.Series(rng.integers(1, 400, count)).cast(pl.String).str.zfill(5),
            "language": pick(rng, [*world.LANGUAGES], count, [*world.LANGUAGES.values()]),
            "insurance": pl.Series([*world.INSURANCE]).gather(insurance),
            "household_effect": np.array(effects)[insurance] + rng.normal(0, 0.35, count),
            "household_id": "H" + pl.int_range(1, count + 1, eager=True).cast(pl.String),
            "ethnicity": pick(rng, [*world.ETHNICITIES], count, [*world.ETHNICITIES.values()]),
            "deprivation": (rng.normal(5.5, 2.5, count) - 4 * np.array(effects)[insurance])
            .round()
            .clip(1, 10)
            .astype(int),
            "distance_km": rng.lognormal(1.8, 0.7, count).round(1),
            "home": rng.random(count),
        }
    )
