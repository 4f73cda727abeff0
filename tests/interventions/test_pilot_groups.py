from datetime import date

import polars as pl
import pytest

from interventions.pilots.results.contest import Contest
from interventions.pilots.results.groups import GROUPINGS, balance, by_group
from interventions.pilots.results.outcomes import Effects
from interventions.pilots.results.verdict import on_model

BLANK = {name: pl.lit(None, pl.String) for name in GROUPINGS}
USUAL = {"risk": 0.25, "baseline": 0.2, "day": date(2027, 3, 18), "booked_on": date(2027, 3, 1)}


def group(call, control, each=200, **details):
    """So many patients in each arm, with so many misses."""
    rows = [
        (arm, "missed" if n < misses else "attended")
        for arm, misses in {"call": call, "control": control}.items()
        for n in range(each)
    ]
    frame = pl.DataFrame(rows, ["arm", "ending"], orient="row").with_columns(**BLANK)
    return frame.with_columns(**{k: pl.lit(v) for k, v in (USUAL | details).items()})


def patients(*groups):
    ids = pl.int_range(pl.len())
    return pl.concat(groups).with_columns(person=ids, patient=ids, last_status=pl.lit("booked"))


def shown(*groups):
    (grouping,) = by_group(patients(*groups))
    return [each.name for each in grouping.groups]


def test_a_gap_between_groups_is_tested_for():
    (uneven,) = by_group(patients(group(20, 70, sex="Female"), group(70, 70, sex="Male")))
    # Only one of these two intervals misses zero, which is no evidence that they differ.
    (even,) = by_group(patients(group(40, 60, sex="Female"), group(50, 60, sex="Male")))
    assert (uneven.differs, even.differs) == (True, False)
    assert [each.missed.difference.covers(0) for each in even.groups] == [False, True]


def test_testing_several_groupings_raises_the_bar():
    one = patients(group(30, 60, sex="Female"), group(55, 60, sex="Male"))
    (alone,), (first, _) = by_group(one), by_group(one.with_columns(language="sex"))
    assert first.p_value == pytest.approx(2 * alone.p_value)


@pytest.mark.parametrize("small", [group(12, 12, each=40), group(3, 40), group(40, 195)])
def test_a_small_group_or_cell_is_withheld_with_another_that_would_give_it_away(small):
    large = [
        group(30, 50, each=n, language=name) for name, n in {"A": 300, "B": 280, "C": 260}.items()
    ]
    assert shown(*large) == ["A", "B", "C"]
    assert shown(*large, small.with_columns(language=pl.lit("D"))) == ["A", "B"]


def test_balance_shows_a_gap_and_describes_no_handful():
    firsts = patients(
        group(0, 0, sex="Female"), group(0, 0, sex="Male"), group(0, 0, 3, sex="Male")
    )
    firsts = firsts.with_columns(
        risk=pl.col("person") % 2 * 0.2 + (pl.col("arm") == "call") * 0.1,
        age=pl.when(pl.col("person") >= 800).then(pl.lit("0 to 17")).otherwise(pl.lit("50 to 64")),
    )
    gaps = {str(trait.label): trait.gap for trait in balance(firsts)}
    assert (gaps["Mean risk"], gaps["Female"]) == pytest.approx((1, 0), abs=0.02)
    assert "Aged under 35" not in gaps
    assert balance(firsts.gather_every(30)) == []


@pytest.mark.parametrize(
    ("models", "rules", "winner"), [(20, 70, "model"), (70, 20, "rule"), (40, 50, "unclear")]
)
def test_the_verdict_on_the_model(models, rules, winner):
    firsts = patients(
        group(40, 70, by_model=True, by_rule=True),
        group(models, 70, by_model=True, by_rule=False),
        group(rules, 70, by_model=False, by_rule=True),
    )
    assert on_model(Contest.of(firsts), Effects.of(firsts), 0.95).key == winner
