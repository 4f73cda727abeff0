import gzip
import unicodedata

import pytest
from django.core.management import CommandError
from hypothesis import given, settings
from hypothesis import strategies as st

from scheduling.imports import limits
from scheduling.models import Appointment, Batch, Clinic, Source
from tests.clinic import ZONE, command, exported, rolled_back, send, visit

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]

CLEAN = """appointment_id,patient_id,start,status,family_name,walk_in
007,0042,2027-03-01 09:00,no_show,Müller-O’Brien,false
008,0043,2027-03-15 14:30,booked,Null,
"""  # noqa: RUF001
EXPECTED = {
    "007": {
        "appointment_id": "007",
        "patient_id": "0042",
        "start": "2027-03-01T09:00:00+00:00",
        "status": "no_show",
        "family_name": "Müller-O’Brien",  # noqa: RUF001
        "walk_in": "false",
    },
    "008": {
        "appointment_id": "008",
        "patient_id": "0043",
        "start": "2027-03-15T14:30:00+00:00",
        "status": "booked",
        "family_name": "Null",
    },
}
AS_SAVED = {
    "clean": CLEAN.encode(),
    "gzipped": gzip.compress(CLEAN.encode()),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons": ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
    "title and blank rows": ("Clinic report, March\n\n" + CLEAN + ",,,,,\n\n").encode(),
    "padding": CLEAN.replace(",", " , ").encode(),
    "trailing separators": CLEAN.replace("\n", ",\n").encode(),
    "typed headers": CLEAN.replace("appointment_id", "Appointment ID").encode(),
    "typed values": CLEAN.replace("no_show", "No Show").replace("false", "N").encode(),
    "database nulls": CLEAN.replace("Null,", "Null,NULL").encode(),
    "us dates": CLEAN.replace("2027-03-01", "3/1/2027").replace("2027-03-15", "3/15/2027").encode(),
    "accents apart": unicodedata.normalize("NFD", CLEAN).encode(),
    "ids kept as text": CLEAN.replace("007,0042", '="007",0042.0').encode(),
    "totals": (CLEAN + "Total,2\n").encode(),
    "other headers": CLEAN.replace("family_name", "Surname")
    .replace("start", "Appt Date/Time")
    .encode(),
    "two files joined": (CLEAN + CLEAN).encode(),
}


@pytest.fixture
def load(tmp_path):
    def load(content, *options, profile=None):
        path = tmp_path / "export.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        if profile:
            (tmp_path / "profile.toml").write_text(profile)
            options = (*options, "--profile", tmp_path / "profile.toml")
        return command("import_appointments", path, "--timezone", ZONE, "--json", *options)

    return load


@pytest.mark.parametrize("name", AS_SAVED)
def test_a_file_as_people_save_it_gives_the_same_result(load, name):
    assert load(AS_SAVED[name])["rejected"] == 0
    assert exported() == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"start,status\n", "no rows"),
        (
            b"when,status\n2027-03-01,booked\n",
            "no column named start. Its columns are: when, status",
        ),
        (b"start,status,Status\n2027-03-01,booked,booked\n", "more than one column named status"),
        (b'start,status\n2027-03-01,booked\n2027-03-02,"booked\n2027-03-03,booked\n', "line 3"),
        (b"start,status\n01/02/2027,booked\n", "day or the month first"),
        (b"start,status\n2027-03-01,boo\0ked\n", "Line 2 holds a NUL"),
        (b"PK\x03\x04rest", "damaged or cut short"),
        (b"\x81\x8d\x8f\x90" * 9, "Save it as (CSV )?UTF-8"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged or cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_whole_and_changes_nothing(load, content, message):
    with pytest.raises(CommandError, match=message):
        load(content)
    assert not any(model.objects.exists() for model in (Source, Batch, Clinic, Appointment))


def test_a_file_that_unpacks_past_the_limit_is_refused(load, monkeypatch):
    monkeypatch.setattr(limits, "LARGEST_FILE_BYTES", 1000)
    with pytest.raises(CommandError, match="Send it in parts"):
        load(gzip.compress(CLEAN.encode() * 50))


def test_rejections_name_the_line_that_an_editor_shows(load):
    content = (
        'Title\nstart,status,family_name\n2027-03-01,booked,"Two\nlines"\n\n'
        '2027-03-02,lost,X\n2027-03-03,booked,Smith, Jr\n2027-03-04\n2027-03-05,booked,5" tall\n'
    )
    report = load(content)
    assert [each["line"] for each in report["rejections"]] == [6, 7, 8]
    assert report["rejections"][1]["cause"] == "The row has 4 cells, but the header has 3."
    assert (report["rows"], report["created"]) == (5, 2)


def test_the_command_fails_when_every_row_is_rejected(load):
    with pytest.raises(CommandError, match="Every row"):
        load("start,status\n2027-03-01,lost\n")
    assert Source.objects.get().first_loaded_at is None


def test_the_date_order_can_be_stated(load):
    load("start,status\n01/02/2027,booked\n", "--date-order", "mdy")
    assert str(Appointment.objects.get().day) == "2027-01-02"


def test_a_column_of_midnights_is_a_column_of_dates(load):
    load("start,status\n2027-03-01 00:00:00,booked\n2027-03-02 00:00:00,booked\n")
    assert sorted(row["start"] for row in exported().values()) == ["2027-03-01", "2027-03-02"]


def test_thousands_are_read_where_the_decimals_show_which_mark_is_which(load):
    amounts = ["1,250.75", "1.250,75", "€1 250,75", "1,250"]
    report = load("start;status;copay\n" + "".join(f"2027-03-01;booked;{a}\n" for a in amounts))
    assert [row["copay"] for row in exported().values()] == ["1250.75"] * 3
    assert [each["line"] for each in report["rejections"]] == [5]


def test_a_profile_maps_another_layout(load):
    profile = """
        ignore_offsets = true
        columns = { appointment_id = "Ref", start = ["Day", "Time"], status = "Code", age = "Age" }
        statuses = { 2 = "cancelled_by_patient" }
        missing = { age = ["-1"] }
        extras = { transport = "Needs transport" }
    """
    load(
        "Ref,Day,Time,Code,Age,Needs transport,Notes\nx,2027-06-01,9:00Z,2,-1,Y,private\n",
        profile=profile,
    )
    assert exported()["x"] == {
        "appointment_id": "x",
        "start": "2027-06-01T09:00:00+01:00",
        "status": "cancelled",
        "changed_by": "patient",
        "extra_transport": "Y",
    }


@pytest.mark.parametrize(
    ("profile", "message"),
    [
        ('columns = { begins = "x" }', "“begins” is not a standard column"),
        ('statuses = { x = "gone" }', "“gone” is not one of"),
        ('timezone = "Mars"', "not a time zone"),
        ('encoding = "hex"', "not a text encoding"),
        ("version = 2", "version"),
        ("colums = 1", "colums"),
        ("not toml", "not readable"),
        ('columns = { clinic = "Site" }', "no column named Site"),
        ('encoding = "ascii"', "not in ascii"),
    ],
)
def test_a_bad_profile_names_its_fault(load, profile, message):
    with pytest.raises(CommandError, match=message):
        load(CLEAN, profile=profile)


def test_the_export_keeps_text_from_becoming_a_formula(load):
    send(visit(family_name="=1+1", given_name="'@x", phone="+44 20 7946 0000"))
    row = exported()["a1"]
    assert (row["family_name"], row["given_name"]) == ("'=1+1", "''@x")
    assert row["phone"] == "+44 20 7946 0000"
    assert load(command("export_appointments"), "--source", "pas")["unchanged"] == 1


@settings(max_examples=25)
@given(
    name=st.text(
        st.characters(exclude_categories=["Cs", "Cc"]) | st.sampled_from('"\n\\{'), min_size=1
    )
)
@pytest.mark.slow
def test_any_text_survives_a_round_trip_through_the_export(load, name):
    with rolled_back():
        send(visit(f"a{name}a", f"p{name}p", family_name=name))
        content = command("export_appointments")
    with rolled_back():
        load(content)
        assert command("export_appointments") == content
        assert load(content)["unchanged"] == 1


@pytest.mark.slow
@settings(max_examples=60)
@given(position=st.integers(0, len(CLEAN)), damage=st.binary(max_size=3), cut=st.integers(0, 9))
def test_a_damaged_file_is_accounted_for_or_refused(load, position, damage, cut):
    content = CLEAN.encode()
    with rolled_back():
        try:
            report = load(content[:position] + damage + content[position + cut :])
        except CommandError:
            assert not Appointment.objects.exists()
        else:
            assert report["created"] == Appointment.objects.count()
