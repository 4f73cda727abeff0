import io
import subprocess
import sys
import zipfile
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scheduling.imports import limits
from scheduling.imports.importing import import_file
from scheduling.imports.profiles import Profile
from scheduling.ingest import Refused
from scheduling.models import EngagementEvent
from tests.clinic import ROOT, ZONE, at, causes, command, exported, patient, rolled_back
from tests.files import parquet, read, workbook
from tests.processes import environment

HEADER = ["start", "status"]
VISIT = [datetime(2027, 3, 1, 9), "booked"]
COLUMNS = {
    "appointment_id": ["007", "008"],
    "patient_id": [29872499824296, None],
    "start": [datetime(2027, 3, 1, 10, 20), datetime(2027, 6, 15, 14, 30)],
    "status": ["no_show", "booked"],
    "birth_date": [date(1950, 10, 5), None],
    "walk_in": [False, True],
    "copay": [12.5, 20.0],
}
ROWS = [list(COLUMNS), *map(list, zip(*COLUMNS.values(), strict=True))]


def load(content):
    return import_file(content, Profile(timezone=ZONE), source="pas", by="test")


def rezipped(content, old, new):
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as book, zipfile.ZipFile(copy, "w", 8) as changed:
        for name in book.namelist():
            changed.writestr(name, book.read(name).replace(old, new))
    return copy.getvalue()


@pytest.mark.usefixtures("db", "clock")
def test_every_format_gives_the_same_diary():
    frame = pl.DataFrame(COLUMNS)
    with rolled_back():
        assert load(frame.write_csv().encode()).counts["created"] == 2
        expected = exported()
    for content in (
        frame.write_csv(separator="\t").encode(),
        workbook({"Notes": [["Made on Monday"]], "Diary": [["March"], [], *ROWS]}),
        parquet(frame),
        parquet(frame.cast({"patient_id": pl.Float64, "status": pl.Categorical})),
        parquet(frame.with_columns(pl.col("start").dt.replace_time_zone(ZONE))),
    ):
        with rolled_back():
            load(content)
            assert exported() == expected


@pytest.mark.usefixtures("db", "clock")
def test_patients_and_events_have_their_own_commands(tmp_path):
    people, events = tmp_path / "people.xlsx", tmp_path / "events.parquet"
    rows = [["Patient #", "Patient Name", "DOB", "Cell"], [(7, "000"), "Roe, Jo", 18541, "0113"]]
    people.write_bytes(workbook({"People": rows}))
    when = datetime(2027, 3, 1, 9, tzinfo=ZoneInfo("Europe/Paris"))
    events.write_bytes(
        parquet({"PAT_ID": ["007"], "Event Type": ["Portal login"], "Timestamp": [when]})
    )

    assert command("import_patients", people, "--json")["created"] == 1
    assert command("import_events", events, "--json")["created"] == 1
    jo = patient("007")
    assert (jo.family_name, jo.given_name, jo.birth_date) == ("Roe", "Jo", date(1950, 10, 5))
    event = EngagementEvent.objects.get()
    assert (event.patient, event.kind, event.occurred_at) == (
        jo,
        "portal_login",
        at("2027-03-01 08:00"),
    )


@pytest.mark.parametrize(
    ("day", "clock"),
    [
        (date(2027, 3, 9), time(14, 30)),
        (date(2027, 3, 9), (0.6041666, "[h]:mm")),
        (46455, 0.604166667),
        ((46455.6041666, "dd/mm/yy hh:mm"), None),
        (46455.60417, None),
    ],
)
def test_excels_ways_to_hold_a_time(day, clock):
    content = workbook({"Diary": [["Date", "Time", "Status"], [day, clock, "booked"]]})
    assert read(content) == [{"line": 2, "start": "2027-03-09 14:30:00", "status": "booked"}]


def test_a_workbooks_lines_are_its_row_numbers():
    assert read(workbook({"Diary": {3: HEADER, 4: VISIT, 9: VISIT}}))[1]["line"] == 10


@pytest.mark.usefixtures("db", "clock")
def test_an_id_that_has_lost_digits_is_rejected_rather_than_taken_for_another():
    long = 1234567890123456789
    for content in (
        workbook({"Diary": [[*HEADER, "patient_id"], [*VISIT, long]]}),
        parquet({"start": VISIT[:1], "status": VISIT[1:], "patient_id": [float(long)]}),
    ):
        assert "was rounded" in causes(load(content))[0]


def test_a_sheet_is_chosen_only_if_no_other_could_be_meant():
    sheets = {"March": [HEADER, VISIT], "April": [HEADER, VISIT, VISIT]}
    with pytest.raises(Refused, match=r"“March”, “April”.*--sheet"):
        read(workbook(sheets))
    assert len(read(workbook(sheets), sheet="april")) == 2
    assert len(read(workbook(sheets, hidden=["April"]))) == 1
    with pytest.raises(Refused, match=r"no sheet named May\. Its sheets are: March, April"):
        read(workbook(sheets), sheet="May")


def test_parquets_other_types():
    content = parquet(
        {
            "appointment_id": [Decimal("12.00")],
            "date": [date(2027, 3, 9)],
            "time": [timedelta(hours=14, minutes=30)],
            "status": [b"booked"],
            "^.*$": [[1, 2]],
        }
    )
    assert read(content) == [
        {"line": 1, "appointment_id": "12", "start": "2027-03-09 14:30:00", "status": "booked"}
    ]


SMALL_BOOK = workbook({"Diary": [HEADER, VISIT, VISIT]})
SMALL_PARQUET = parquet(COLUMNS)
LONG = "x" * 30_000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: rezipped(SMALL_BOOK, b'r="B3"', b'r="XFD1048576"'), "1,000 columns"),
        (lambda: rezipped(SMALL_BOOK, b'r="B3"', b"r = 'ALL1048576'"), "20,000,000 cells"),
        (
            lambda: rezipped(SMALL_BOOK, b"xl/", b"no/").replace(b"xl/workbook", b"no/workbook"),
            "not an .xlsx",
        ),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(99), "password or is an old"),
        (lambda: workbook({"Diary": []}), "is empty"),
        (lambda: parquet({"status": pl.repeat(True, 10_000_001, eager=True)}), "10,000,000 rows"),
        (lambda: parquet({str(n): [1] for n in range(1001)}), "1,000 columns"),
        (lambda: SMALL_PARQUET[:-20], "damaged"),
        (lambda: b"start,status" + b",x" * 999, "1,000 columns"),
        (lambda: b"start,status" + b"\n" * 10_000_001, "10,000,000 rows"),
        (lambda: b"start,status\n" + b"," * 2**20, "Line 2 is over"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_past_a_limit_or_of_another_format_is_refused(content, message):
    with pytest.raises(Refused, match=message):
        read(content())


@pytest.mark.parametrize(
    "content",
    [
        lambda: rezipped(SMALL_BOOK, b"<sheetData>", b"<sheetData>" + b" " * 2**21),
        lambda: workbook({"Diary": [HEADER] + [[LONG, LONG]] * 40}),
        lambda: parquet({"start": [f"{n}{LONG}" for n in range(40)], "unread": 1}),
        lambda: parquet({"start": pl.Series([LONG] * 40, dtype=pl.Categorical), "status": 1}),
    ],
    ids=["zip", "shared strings", "parquet pages", "parquet dictionary"],
)
def test_a_small_file_that_unpacks_past_the_limit_is_refused(content, monkeypatch):
    monkeypatch.setattr(limits, "LARGEST_FILE_BYTES", 2**20)
    monkeypatch.setattr(limits, "LARGEST_WORKBOOK_BYTES", 2**20)
    content = content()
    assert len(content) < 20_000
    with pytest.raises(Refused, match="over 1 MB once unpacked"):
        read(content)


@settings(max_examples=40)
@given(
    st.sampled_from([SMALL_BOOK, SMALL_PARQUET]),
    st.integers(0, 10**6),
    st.binary(min_size=1, max_size=3),
)
def test_a_damaged_file_is_read_whole_or_refused(content, position, damage):
    position %= len(content)
    with suppress(Refused):
        assert len(read(content[:position] + damage + content[position + len(damage) :])) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="names its threads through /proc")
def test_starting_up_leaves_polars_idle_so_that_a_server_can_fork(tmp_path):
    script = (
        "import config.wsgi, config.urls, scheduling.tasks, interventions.tasks, pathlib\n"
        "import polars, time\n"
        "for work in (int, polars.thread_pool_size):\n"
        "    work(); time.sleep(0.2)\n"
        "    print([p.read_text() for p in pathlib.Path('/proc/self/task').glob('*/comm')])"
    )
    env = environment(DATA_DIR=tmp_path)
    threads = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=env, text=True)
    assert ["polars-0" in line for line in threads.splitlines()] == [False, True]
