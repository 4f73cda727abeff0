import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from interventions.routing import contest, route

USUAL = {
    "baseline": 0.3,
    "baseline_visits": 0,
    "exclusion": None,
    "in_call_arm": False,
    "day": 1,
    "risk_threshold": 0.1,
    "deviation_threshold": 0.15,
    "fewest_visits": 8,
}
RELIABLE = {"baseline": 0.05, "baseline_visits": 8}


def routed(*visits, placed=(), outreach=2, investigate=1):
    rows = [{"appointment": n, "person": n, **USUAL, **each} for n, each in enumerate(visits)]
    frame = pl.DataFrame(rows, schema_overrides={"exclusion": pl.String})
    placed = pl.DataFrame(list(placed), {"person": pl.Int64, "queue": pl.String}, orient="row")
    return route(frame, placed, {"outreach": outreach, "investigate": investigate})


def outcomes(*visits, **options):
    return routed(*visits, **options).select("queue", "reason").rows()


def test_outreach_takes_the_highest_risks_from_the_threshold_up():
    assert outcomes({"risk": 0.1}, {"risk": 0.099}) == [
        ("outreach", "at_risk"),
        ("standard", "low_risk"),
    ]
    assert outcomes({"risk": 0.2}, {"risk": 0.5}, {"risk": 0.3})[0] == ("standard", "over_capacity")


def test_investigate_fills_first_and_overflows_into_outreach():
    assert outcomes({"risk": 0.3, **RELIABLE}, {"risk": 0.4, **RELIABLE}) == [
        ("outreach", "at_risk"),
        ("investigate", "unusual"),
    ]


def test_nothing_is_unusual_without_enough_history():
    assert outcomes({"risk": 0.4, **RELIABLE, "baseline_visits": 7}) == [("outreach", "at_risk")]


def test_one_call_covers_all_of_a_patients_eligible_visits():
    visits = [{"risk": 0.5}, {"risk": 0.01}, {"risk": 0.9, "exclusion": "confirmed"}]
    assert outcomes(*({**each, "person": 0} for each in visits), {"risk": 0.2}) == [
        ("outreach", "at_risk"),
        ("outreach", "same_call"),
        ("standard", "confirmed"),
        ("outreach", "at_risk"),
    ]


def test_a_retry_keeps_its_place_and_counts_against_capacity():
    result = outcomes({"risk": 0.11}, {"risk": 0.9}, placed=[(0, "outreach")], outreach=1)
    assert result == [("outreach", "at_risk"), ("standard", "over_capacity")]


VISIT = st.fixed_dictionaries(
    {
        "person": st.integers(0, 8),
        "risk": st.floats(0, 1),
        "baseline": st.floats(0, 1),
        "baseline_visits": st.integers(0, 16),
        "exclusion": st.sampled_from([None, None, "deceased"]),
    }
)


@given(st.lists(VISIT, min_size=1, max_size=20), st.integers(0, 5), st.integers(0, 2))
def test_any_night_keeps_to_capacity_and_skips_nobody_riskier(visits, outreach, investigate):
    rows = routed(*visits, outreach=outreach, investigate=investigate)
    called = rows.filter(pl.col("queue") != "standard")
    assert len(rows) == len(visits) == rows["reason"].count()
    assert called["exclusion"].count() == 0
    assert called["person"].n_unique() == len(called.unique(["person", "queue"]))
    assert called.filter(queue="investigate")["person"].n_unique() <= investigate
    chosen = called.filter(queue="outreach").group_by("person").agg(pl.max("risk"))["risk"]
    assert len(chosen) <= outreach
    for risk in rows.filter(pl.col("risk") >= 0.1, reason="over_capacity")["risk"]:
        assert len(chosen) == outreach
        assert (chosen >= risk).all()


@given(
    st.lists(VISIT, min_size=1, max_size=20),
    st.dictionaries(st.integers(0, 8), st.booleans(), max_size=5),
    st.integers(0, 5),
)
def test_any_contest_spares_staffs_work_and_only_makes_way_for_the_riskier(visits, holders, room):
    frame = routed(*visits).drop("queue", "reason")
    schema = {"person": pl.Int64, "is_untouched": pl.Boolean, "queue": pl.String}
    capacity = {"outreach": room, "investigate": 0}

    def after(holding):
        held = pl.DataFrame([(*pair, "outreach") for pair in holding.items()], schema, orient="row")
        return set(contest(frame, held, capacity)["person"])

    placed = after(holders)
    lost, won = holders.keys() - placed, placed - holders.keys()
    risks = dict(
        frame.filter(pl.col("exclusion").is_null()).group_by("person").agg(pl.max("risk")).rows()
    )
    assert len(holders) <= len(placed) <= max(room, len(holders))
    assert all(holders[person] for person in lost)
    assert all(risks[winner] > risks.get(loser, 0) for winner in won for loser in lost)
    assert not lost or len(placed) >= room
    assert after({person: holders.get(person, True) for person in placed}) == placed
