"""The ledger against the obvious, slow way of asking the same questions."""

import random
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from risk.features.ledger import Ledger
from risk.features.numbering import group_numbers, in_order


def day(number):
    return datetime(2027, 1, 1, tzinfo=UTC) + timedelta(number)


@pytest.mark.parametrize("seed", range(20))
def test_it_agrees_with_filtering_every_fact_for_every_visit(seed):
    rng = random.Random(seed)
    facts = [
        {
            "patient": rng.randrange(4),
            "begins": day(begins),
            "day_end": day(begins),
            "known_from": day(known := begins + rng.randint(-2, 6)),
            "known_until": day(known + rng.choice([0, 1, 5, 999, 999])),
            "amount": rng.randint(-3, 9),
        }
        for begins in sorted(rng.choices(range(30), k=rng.randint(1, 60)))
    ]
    visits = [{"patient": rng.randrange(5), "moment": day(rng.randrange(40))} for _ in range(30)]
    ledger = Ledger(pl.DataFrame(visits), pl.DataFrame(facts), ["patient"])
    totals = ledger.totals(total=pl.col("amount"))["total"]
    recent = ledger.totals(7, total=pl.col("amount"))["total"]
    latest = ledger.latest(3, "amount")

    for at, visit in enumerate(visits):
        moment = visit["moment"]
        known = [
            fact
            for fact in facts
            if fact["patient"] == visit["patient"]
            and fact["known_from"] < moment <= fact["known_until"]
        ]
        assert totals[at] == sum(fact["amount"] for fact in known)
        assert recent[at] == sum(
            f["amount"] for f in known if moment <= f["day_end"] + timedelta(7)
        )
        newest = [fact["amount"] for fact in reversed(known) if fact["begins"] < moment]
        assert [column[at] for column in latest] == [*newest, None, None, None][:3]


@given(
    st.lists(st.tuples(*[st.none() | st.sampled_from([-(2**61), -1, 0, 3, 2**61])] * 3)),
    st.integers(0, 9),
)
def test_groups_keep_apart_however_large_their_values_and_a_blank_matches_no_fact(rows, cut):
    frame = pl.DataFrame(rows, dict.fromkeys("abc", pl.Int64), orient="row")
    asked, held = group_numbers(frame[:cut], frame[cut:], list("abc"), room=1000)
    for visit, group in zip(rows, asked, strict=False):
        alike = [fact == visit and None not in visit for fact in rows[cut:]]
        assert (held == group).tolist() == alike
    assert all(0 <= int(group) * 1000 < 2**63 for group in [*asked, *held])


@given(st.lists(st.sampled_from([0, 1, 2, 2**40, 2**62])))
def test_ordering_is_stable_however_large_the_numbers(numbers):
    order, line = in_order(np.array(numbers, np.int64))
    assert order.tolist() == sorted(range(len(numbers)), key=numbers.__getitem__)
    assert line.tolist() == sorted(numbers)
