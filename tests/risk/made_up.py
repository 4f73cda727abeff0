"""Made-up features, with misses drawn from a known truth."""

from datetime import date, timedelta

import numpy as np
import polars as pl

from risk.learning.examples import Examples
from risk.regression import probability

X, Y = pl.col("extra_x").fill_null(1.3), pl.col("extra_y")
SMOOTH = -2 + 2 * X**2 + 0.5 * Y + 0.7 * (pl.col("visit_type") == "b")


def examples(log_odds=SMOOTH, count=12_000, seed=0, first_day=date(2026, 1, 1)):
    rng = np.random.default_rng(seed)
    features = pl.DataFrame(
        {
            "clinic": ["1"] * count,
            "specialty": pl.Series([None] * count, dtype=pl.String),
            "miss_rate": rng.uniform(0.1, 0.3, count),
            "clinic_miss_rate": np.full(count, 0.2),
            "misses": rng.integers(3, size=count),
            "lead_days": rng.integers(2, 60, count),
            "extra_x": rng.uniform(-1, 1, count),
            "extra_y": rng.uniform(-1, 1, count),
            "visit_type": rng.choice(["a", "b", "c"], count),
            "language": rng.choice(["english", "spanish"], count, p=[0.8, 0.2]),
        }
    ).with_columns(extra_x=pl.when(pl.col("extra_x") < 0.9).then("extra_x"))
    truth = probability(features.with_columns(z=log_odds)["z"].to_numpy())
    visits = pl.DataFrame(
        {
            "day": [first_day + timedelta(n // 100) for n in range(count)],
            "patient": rng.integers(count // 3, size=count),
            "sex": rng.choice(["f", "m"], count),
            "missed": rng.random(count) < truth,
            "truth": truth,
        }
    )
    return Examples(visits.with_columns(clinic=1, short_notice=False), features)


def with_features(some, **columns):
    return Examples(some.visits, some.features.with_columns(**columns))
