from datetime import timedelta

import polars as pl
import pytest
from django.core.management import CommandError

from scheduling.simulation.system import simulate
from scheduling.statuses import Status
from tests.clinic import TODAY, command, exported, load_simulated, send, visit

pytestmark = pytest.mark.usefixtures("clock")


@pytest.mark.parametrize(("count", "clinics"), [(1, 1), (50, 9), (5000, 3)])
def test_it_makes_exactly_as_many_appointments_as_asked(count, clinics):
    assert simulate(count, clinics, 0, TODAY)["appointment_id"].n_unique() == count


def test_the_seed_decides_everything():
    assert simulate(500, 2, 7, TODAY).equals(simulate(500, 2, 7, TODAY))
    assert not simulate(500, 2, 7, TODAY).equals(simulate(500, 2, 8, TODAY))


def test_the_system_is_believable_and_reaches_nobody():
    rows = simulate(20_000, 5, 0, TODAY)
    assert set(rows["status"]) == set(Status.values) - {"entered_in_error"}
    assert rows["phone"].str.contains(r"^\+1 \d{3} 555 01\d\d$").all()
    assert rows["email"].str.ends_with("@example.org").all()
    assert rows.filter(pl.col("booked_at") >= pl.col("start")).is_empty()
    for fact in ("booked_at", "changed_at", "confirmed_at", "arrived_at"):
        assert rows[fact].max() < str(TODAY)
    rates = rows.group_by("clinic").agg(rate=(pl.col("status") == "no_show").mean())["rate"]
    assert 0.03 < rates.min() < rates.max() / 1.3 < 0.2


@pytest.mark.parametrize("days", range(7))
def test_visits_are_booked_for_the_coming_week_on_any_day(days):
    today = TODAY + timedelta(days)
    rows = simulate(3000, 1, 0, today).filter(status="booked")
    assert len(rows.filter(pl.col("start") < str(today + timedelta(7)))) > 100


@pytest.mark.django_db
def test_the_file_and_the_database_hold_the_same_system(tmp_path):
    assert load_simulated(800, 2, 3).counts["created"] == 800
    command(
        "simulate",
        "--appointments=800",
        "--clinics=2",
        "--seed=3",
        "--output",
        tmp_path / "s.csv.gz",
    )
    report = command("import_appointments", tmp_path / "s.csv.gz", "--source=simulated", "--json")
    assert report["unchanged"] == len(exported()) == 800


@pytest.mark.django_db
def test_it_never_mixes_with_real_patients():
    send(visit())
    with pytest.raises(CommandError, match="must not mix"):
        command("simulate", "--appointments=10")


def test_patients_have_the_details_that_callers_need():
    patients = simulate(20_000, 5, 0, TODAY).unique("patient_id")
    is_child = pl.col("birth_date") > str(TODAY.replace(year=TODAY.year - 17))
    is_old = pl.col("birth_date") < str(TODAY.replace(year=TODAY.year - 86))
    assert patients.filter(is_child)["carer_phone"].null_count() == 0
    assert 0.1 < patients.filter(is_old)["carer_name"].is_not_null().mean() < 0.7
    assert (
        patients.filter(pl.col("birth_date").is_between(*map(pl.lit, ("1950", "2005"))))[
            "carer_name"
        ].count()
        == 0
    )
    for name in ("other_phone", "carer_phone"):
        assert patients[name].drop_nulls().str.contains(r"^\+1 \d{3} 555 01\d\d$").mean() == 1
    assert 0 < (patients["admitted"] == "true").mean() < 0.01
    assert 0.3 < (patients["usual_provider"] == patients["provider"]).mean() < 0.95
