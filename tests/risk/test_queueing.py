import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from risk.planning.diaries import with_overbooking, with_shorter_slots
from risk.planning.queueing import ends_of, play_out, time_spent

SCHEMA = {"session": pl.Int64} | dict.fromkeys(["begins", "slot", "work", "risk"], pl.Float64)
# Minutes since the slot before began, its length, the work that it brings, and its risk.
slots = st.tuples(
    st.sampled_from([0, 10, 20, 20, 30, 60]),
    st.sampled_from([10, 20, 20, 45]),
    st.none() | st.integers(1, 60),
    st.sampled_from([None, 0.1, 0.4, 0.6]),
)
quick = settings(max_examples=25)


def diary_of(*sessions):
    rows = [(number, *slot) for number, session in enumerate(sessions) for slot in session]
    return pl.DataFrame(rows, SCHEMA, orient="row").with_columns(
        begins=pl.col("begins").cum_sum().over("session"),
        is_high_risk=pl.col("risk").ge(0.3).fill_null(False),
        is_extra=False,
        usual=20.0,
        id=pl.int_range(pl.len()),
    )


diaries = st.lists(st.lists(slots, min_size=1, max_size=8), min_size=1, max_size=3).map(
    lambda sessions: diary_of(*sessions)
)


def minutes(spans):
    return {
        minute for begins, length in spans for minute in range(int(begins), int(begins + length))
    }


def by_the_clock(session, ends):
    """The same day, one patient and one minute at a time."""
    free, waits, busy = 0, [], set()
    for begins, work in session.drop_nulls("work").select("begins", "work").rows():
        seen = max(free, begins)
        waits, busy, free = [*waits, seen - begins], busy | minutes([(seen, work)]), seen + work
    booked = minutes(session.select("begins", "slot").rows())
    booked |= set(range(max(booked), int(ends)))
    late = {minute for minute in busy if minute >= ends}
    return waits, (len(busy - booked - late), len(late), len(booked - busy))


@quick
@given(diaries)
def test_it_agrees_with_a_day_played_by_the_clock(was):
    ends = ends_of(was)
    for diary in (was, with_shorter_slots(was, 0.5), with_overbooking(was, 2)):
        visits = play_out(diary)
        spent = time_spent(diary, visits, ends)
        for session, last in ends.rows():
            waits, totals = by_the_clock(diary.filter(session=session), last)
            assert visits.filter(session=session)["wait"].to_list() == waits
            assert spent.filter(session=session).row(0)[1:] == totals


@quick
@given(diaries, st.sampled_from([0.25, 0.5, 0.75]))
def test_shorter_slots_keep_everyone_in_order_and_within_the_day(was, kept):
    diary = with_shorter_slots(was, kept)
    real = diary.filter(~pl.col("is_extra"))
    assert real["id", "work"].equals(was["id", "work"])
    assert (was["begins"] - real["begins"]).is_between(0, 20, "left").all()
    assert real.filter(~pl.col("is_high_risk"))["slot"].equals(
        was.filter(~pl.col("is_high_risk"))["slot"]
    )
    spare = ends_of(was).sort("session")["ends"] - ends_of(diary).sort("session")["ends"]
    assert spare.is_between(0, 20, "left").all()
    assert diary["slot"].sum() + spare.sum() == was["slot"].sum()


@quick
@given(diaries, st.integers(1, 3))
def test_overbooking_shortens_no_wait_and_keeps_to_its_limit(was, most):
    diary = with_overbooking(was, most)
    waits = play_out(diary).filter(~pl.col("is_extra"))["wait"]
    assert (waits >= play_out(was)["wait"]).all()
    for session in diary.partition_by("session"):
        risks = session.filter("is_high_risk", is_extra=False)["risk"].top_k(most)
        assert sorted(session.filter("is_extra")["risk"]) == sorted(risks)


@quick
@given(diaries)
def test_with_nobody_at_high_risk_nothing_changes(was):
    was = was.with_columns(is_high_risk=False)
    assert with_shorter_slots(was, 0.5).select(was.columns).equals(was)
    assert with_overbooking(was, 3).equals(was)


@pytest.mark.parametrize(("work", "waits"), [(None, [0, 0]), (20, [0, 10, 20, 20])])
def test_two_halved_slots_make_room_for_one_more(work, waits):
    was = diary_of([(0, 20, work, 0.5), (20, 20, work, 0.5), (20, 20, 20, 0.1)])
    diary = with_shorter_slots(was, 0.5).with_columns(
        work=pl.when("is_extra").then(20).otherwise("work")
    )
    assert diary["begins", "slot"].rows() == [(0, 10), (10, 10), (20, 20), (40, 20)]
    assert play_out(diary)["wait"].to_list() == waits
