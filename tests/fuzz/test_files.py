"""CSV, gzip, workbooks, Parquet and profiles, by the command's route and the wizard's."""

import csv
import gzip
import io
import tomllib
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import polars as pl
import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

from scheduling.imports import previews
from scheduling.imports.importing import import_file
from scheduling.imports.layout import Shape
from scheduling.imports.profiles import Profile, parse_profile
from scheduling.imports.tables import read_table
from scheduling.imports.uploads import add_upload
from scheduling.ingest import Refused
from scheduling.models import Source
from tests.clinic import exported, night
from tests.files import parquet, workbook
from tests.fuzz.damage import AWKWARD, NUMBERS, cases, misshapen, reworded, spliced, texts
from tests.fuzz.promises import (
    accounted_for_or_refused,
    assert_adds_up,
    assert_batches_add_up,
    assert_clear,
)
from tests.fuzz.samples import EXPORT, PROFILE, RECORDS

pytestmark = pytest.mark.usefixtures("diary")

PLAIN = Profile(date_order="dmy")
MAPPED = parse_profile(PROFILE, "sample").changed(encoding=None)
TYPED = {
    "appointment_id": ["a1", "a3"],
    "patient_id": [7, 42],
    "start": [datetime(2027, 3, 11, 10), datetime(2027, 3, 1, 9)],
    "status": ["booked", "no_show"],
    "birth_date": [date(1980, 3, 9), None],
    "copay": [2.5, 1e20],
}
BOOK = workbook({"Diary": [list(TYPED), *zip(*TYPED.values(), strict=True), [(7, "000")]]})
ODD_COLUMNS = [
    *(pl.Series([2**31 - 1, -(2**31)]).cast(pl.Date), pl.Series([time(9), time.max])),
    *(pl.Series([2**63 - 1, 0]).cast(pl.Datetime(unit)) for unit in ("ms", "us", "ns")),
    pl.Series([2**63 - 1, 0]).cast(pl.Datetime("us", "Europe/London")),
    pl.Series([timedelta(days=10**8), timedelta(hours=-1)]),
    *(pl.Series([float("nan"), float("-inf")]), pl.Series([2**64 - 1, 0], dtype=pl.UInt64)),
    *(pl.Series([b"\xff", b"\0"]), pl.Series([Decimal("1e30"), None]), pl.Series([None, None])),
    *(pl.Series([[1], []]), pl.Series([{"a": 1}, None]), pl.Series([True, False])),
    pl.Series(["a", "\0"], dtype=pl.Categorical),
]


def load(content, profile=PLAIN):
    tables = []
    receipt = import_file(content, profile, source="pas", by="test", on_read=tables.append)
    assert_adds_up(receipt, len(tables[0].rows))
    return receipt


def try_both_routes(content, profile=PLAIN):
    with accounted_for_or_refused():
        load(content, profile)
    with accounted_for_or_refused():
        upload = add_upload(content, "diary", profile, source=Source.objects.get(), by="test")
        with accounted_for_or_refused():
            previews.status_values(upload)
            previews.preview(upload)


def try_reading(content, profile=PLAIN):
    """Without a database, which leaves time for many more cases."""
    try:
        table = read_table(content, profile, Shape.of(profile.kind))
    except Refused as refusal:
        assert_clear(str(refusal))
    else:
        assert table.rows["line"].n_unique() == len(table.rows) > 0
        assert "\0" not in "".join(table.layout.headers)


def as_csv(rows):
    writer = csv.DictWriter(file := io.StringIO(), rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue().replace("\0", "").encode()


@st.composite
def workbooks_with_damaged_xml(draw):
    with zipfile.ZipFile(io.BytesIO(BOOK)) as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    read = ["worksheets/sheet1", "worksheets/sheet1", "sharedStrings", "styles", "workbook"]
    name = f"xl/{draw(st.sampled_from(read))}.xml"
    others = texts | st.sampled_from([*NUMBERS, "A0", "XFD1048576", "e", "d", "b", "_x0000_"])
    parts[name] = draw(reworded(parts[name], r'(?<==")[^"]{1,20}(?=")|(?<=>)[^<]+', others))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as book:
        for name, part in parts.items():
            book.writestr(zipfile.ZipInfo(name), part)
    return file.getvalue()


def test_the_samples_are_valid():
    for kind, record in RECORDS.items():
        assert load(as_csv([record]), Profile(kind=kind)).rejections.is_empty()
    assert load(EXPORT.encode(), MAPPED).rejections.is_empty()
    assert [load(each).counts["rows"] for each in (BOOK, parquet(TYPED))] == [3, 2]


@pytest.mark.slow
@pytest.mark.parametrize("kind", RECORDS)
def test_every_awkward_value_in_every_column_is_accounted_for_and_the_night_still_runs(kind):
    spoilt = [{name: value} for name in RECORDS[kind] for value in AWKWARD]
    ids = [] if kind == "events" else RECORDS[kind].keys() & {"appointment_id", "patient_id"}
    rows = [RECORDS[kind] | dict.fromkeys(ids, f"n{n}") | each for n, each in enumerate(spoilt)]
    counts = load(as_csv(rows), PLAIN.changed(kind=kind)).counts
    assert counts["rows"] == len(rows) > counts["rejected"] > 0
    assert_batches_add_up()
    assert "a1" in exported()
    assert night().scored


@cases(8)
@given(st.sampled_from(list(RECORDS)), st.data())
def test_damaged_rows_about_the_same_records(kind, data):
    changes = st.dictionaries(st.sampled_from(list(RECORDS[kind])), texts, min_size=1, max_size=4)
    rows = [RECORDS[kind] | each for each in data.draw(st.lists(changes, min_size=1, max_size=8))]
    with accounted_for_or_refused():
        load(as_csv(rows), PLAIN.changed(kind=kind))


@cases(5)
@given(reworded(EXPORT, r"[^;\n]+"))
def test_an_export_with_damaged_cells_and_headers(text):
    try_both_routes(text.encode(), MAPPED)


@cases(30)
@given(
    st.one_of(spliced(EXPORT.encode(encoding)) for encoding in ("utf-8", "utf-16", "cp1252"))
    | spliced(gzip.compress(EXPORT.encode(), mtime=0))
)
def test_an_export_with_damaged_bytes(content):
    try_reading(content, MAPPED)


@cases(50)
@given(workbooks_with_damaged_xml() | spliced(BOOK))
def test_a_damaged_workbook(content):
    try_reading(content)


@cases(50)
@given(spliced(parquet(TYPED)))
def test_damaged_parquet(content):
    try_reading(content)


@cases(6)
@given(
    st.dictionaries(st.sampled_from(list(TYPED)) | texts, st.sampled_from(range(len(ODD_COLUMNS))))
)
def test_parquet_with_columns_of_any_name_and_type(chosen):
    try_both_routes(parquet(TYPED | {name: ODD_COLUMNS[at] for name, at in chosen.items()}))


SETTINGS = texts | st.sampled_from([True, -1, 2**62, 0.5, [], {}, [[]], "utf-7", "idna", "rot13"])


@cases(15)
@given(
    reworded(PROFILE, r"[\w/-]+")
    | misshapen(tomllib.loads(PROFILE), SETTINGS, most=2).map(tomli_w.dumps)
)
def test_a_damaged_profile(text):
    with accounted_for_or_refused():
        profile = parse_profile(text.encode(errors="replace").decode(), "sample")
        assert parse_profile(profile.as_toml(), "saved").as_toml() == profile.as_toml()
        load(EXPORT.encode(), profile)
