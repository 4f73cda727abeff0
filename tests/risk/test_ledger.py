"""The ledger against the obvious, slow way of asking the same questions."""

import random
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from risk.features.ledger import Ledger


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
