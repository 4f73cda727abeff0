"""How good some risks turned out to be."""

import numpy as np
import polars as pl

from risk.calibration import Calibration
from risk.regression import Vector, probability, worth
from risk.weights import WEIGHT, weighted_mean, weights_of

# A gain in log loss smaller than this is not worth a more complex model, however certain it is.
SMALLEST_GAIN = 2e-4
RESAMPLES = 200
SCORE_BANDS = 500
THRESHOLDS = np.arange(0.02, 0.81, 0.02).round(2)


def log_losses(log_odds: Vector, missed: Vector) -> Vector:
    return np.asarray(np.logaddexp(0, np.where(missed == 1, -log_odds, log_odds)))


def clearly_better(losses: Vector, than: Vector, weights: Vector | None = None) -> bool:
    gain, error = mean_and_error(than - losses, np.arange(len(losses)), weights)
    return gain > max(SMALLEST_GAIN, error)


def mean_and_error(
    values: Vector, patients: np.ndarray, weights: Vector | None = None
) -> tuple[float, float]:
    """The standard error allows for one patient's visits being alike."""
    _, patient = np.unique(patients, return_inverse=True)
    weights = np.ones(len(values)) if weights is None else weights
    mean = np.average(values, weights=weights)
    strays = np.bincount(patient, weights * (values - mean))
    return float(mean), float(np.sqrt(np.square(strays).sum()) / weights.sum())


def calibration_slope(log_odds: Vector, missed: Vector, weights: Vector) -> tuple[float, float]:
    """With its standard error. Under 1, the risks are spread too widely."""
    loose = 10
    fitted = Calibration.fit(log_odds, missed, weights, slope_spread=loose)
    risk = probability(fitted.apply(log_odds))
    variance = risk * (1 - risk)
    telling = variance * np.square(log_odds - np.average(log_odds, weights=weights * variance))
    information = worth(weights, telling) @ telling if telling.any() else 0
    return fitted.slope, float((information + loose**-2) ** -0.5)


def auroc(score: str = "risk") -> pl.Expr:
    """As an expression, so that it can be taken for each clinic, week or group at once."""
    missed = WEIGHT * pl.col("missed")
    kept = WEIGHT - missed
    below, level = total_below(kept, pl.col(score))
    return ((missed * (below + level / 2)).sum() / (missed.sum() * kept.sum())).fill_nan(None)


def total_below(amount: pl.Expr, score: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """For each row, the amount in the rows with a lower score, and in those with the same."""
    running = amount.sort_by(score).cum_sum()
    below = running.shift(fill_value=0).gather(score.rank("min") - 1)
    return below, running.gather(score.rank("max") - 1) - below


def with_intervals(rows: pl.DataFrame) -> dict[str, float | list[float] | None]:
    """AUROC and PR-AUC, with 95% intervals from resampling whole patients."""
    # Imported here because it takes a second, and scoring does not need it.
    from sklearn.metrics import average_precision_score, roc_auc_score

    measures = {"auroc": roc_auc_score, "pr_auc": average_precision_score}
    missed, risk = rows["missed"].to_numpy(), rows["risk"].to_numpy()
    weights = weights_of(rows)
    if len(set(missed)) < 2:
        return dict.fromkeys([*measures, "auroc_interval", "pr_auc_interval"])

    # A resample only reweights visits, and narrow bands of risk can stand in for the visits.
    band = (rows["risk"].rank("min").to_numpy().astype(int) - 1) * SCORE_BANDS // len(rows)
    cell = band * 2 + missed.astype(int)
    _, first, patient = np.unique(rows["patient"], return_index=True, return_inverse=True)
    patient = np.argsort(np.argsort(first))[patient]
    rng, count = np.random.default_rng(0), len(first)
    draws = (
        np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(RESAMPLES)
    )
    counts = np.array(
        [np.bincount(cell, drawn[patient] * weights, 2 * SCORE_BANDS) for drawn in draws]
    )
    resampled = _from_bands(kept=counts[:, 0::2], missed=counts[:, 1::2])

    figures: dict[str, float | list[float] | None] = {}
    for name, measure in measures.items():
        figures[name] = float(measure(missed, risk, sample_weight=weights))
        figures[f"{name}_interval"] = np.quantile(resampled[name], [0.025, 0.975]).tolist()
    return figures


def _from_bands(kept: np.ndarray, missed: np.ndarray) -> dict[str, Vector]:
    """Both measures for every resample at once. Each row counts visits by band, lowest first."""
    has_both = kept.any(axis=1) & missed.any(axis=1)
    kept, missed = kept[has_both, ::-1], missed[has_both, ::-1]
    caught, flagged = missed.cumsum(axis=1), (kept + missed).cumsum(axis=1)
    misses = missed.sum(axis=1)
    return {
        "auroc": (kept * (caught - missed / 2)).sum(axis=1) / (misses * kept.sum(axis=1)),
        "pr_auc": (missed * caught / np.maximum(flagged, 1)).sum(axis=1) / misses,
    }


def calibration_curve(rows: pl.DataFrame, bands: int = 10) -> pl.DataFrame:
    risk, missed = pl.col("risk"), pl.col("missed")
    band = total_below(WEIGHT, risk)[0] * bands // WEIGHT.sum()
    curve = (
        rows.with_columns(band=band)
        .group_by("band")
        .agg(risk=weighted_mean(risk), missed=weighted_mean(missed), visits=pl.len())
    )
    return curve.sort("band").drop("band")


def by_threshold(rows: pl.DataFrame) -> pl.DataFrame:
    """What flagging every visit at or above each risk would have caught."""
    missed = WEIGHT * pl.col("missed")
    figures = []
    for threshold in THRESHOLDS:
        flagged = pl.col("risk") >= threshold
        caught, calls = (flagged * missed).sum(), (flagged * WEIGHT).sum()
        figures.append(
            rows.select(
                threshold=threshold,
                flagged=flagged.sum(),
                precision=caught / calls,
                recall=caught / missed.sum(),
                f1=2 * caught / (calls + missed.sum()),
            )
        )
    return pl.concat(figures).filter(pl.col("flagged") >= 20).fill_nan(0)
