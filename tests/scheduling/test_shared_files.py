"""The first rows of public files, each through a profile alone."""

import gzip
from collections import Counter
from itertools import islice
from pathlib import Path

import polars as pl
import pytest

from scheduling.models import Appointment, Patient
from tests.clinic import SHARED_DATA, command, needs_shared_data, patient

pytestmark = [needs_shared_data, pytest.mark.django_db, pytest.mark.usefixtures("clock")]
PROFILES = Path(__file__).parent / "profiles"
ROWS = 300
# Each file's profile, its status column, and the values in that which mean a no-show.
FILES = {
    "vitoria-2016": ("kaggle-vitoria", "No-show", ["Yes"]),
    "vitoria-2014-2015": (PROFILES / "vitoria-2014-2015.toml", "show_up", ["0"]),
    "synthetic-nhs-outpatients": ("nhs-hes-outpatients", "ATTENDED", ["3"]),
    "synthetic-medscheduler-appointments": (
        PROFILES / "medscheduler.toml",
        "status",
        ["did not attend"],
    ),
    "synthetic-messy-clinic": (
        PROFILES / "messy-clinic.toml",
        "status",
        ["no_show", "no-show", "No Show", "NOSHOW"],
    ),
}


def head(name, folder):
    with gzip.open(SHARED_DATA / f"{name}.csv.gz") as file:
        (path := folder / "head.csv").write_bytes(b"".join(islice(file, ROWS + 1)))
    return path


@pytest.mark.parametrize("name", FILES)
def test_a_file_of_appointments(name, tmp_path):
    profile, column, missed = FILES[name]
    path = head(name, tmp_path)
    report = command("import_appointments", path, "--profile", profile, "--json")
    assert (report["rows"], report["rejections"]) == (ROWS, [])

    given = pl.read_csv(path, infer_schema=False)
    given = given.unique("appointment_id") if "appointment_id" in given else given
    statuses = Counter(Appointment.objects.filter(is_current=True).values_list("status", flat=True))
    assert (statuses.total(), statuses["no_show"]) == (
        len(given),
        given[column].is_in(missed).sum(),
    )


def test_the_file_of_patients(tmp_path):
    path = head("synthetic-medscheduler-patients", tmp_path)
    command("import_patients", path, "--profile", PROFILES / "medscheduler-patients.toml")
    assert Patient.objects.exclude(birth_date=None).count() == ROWS
    assert patient("00001").family_name == pl.read_csv(path)["name"][0]
