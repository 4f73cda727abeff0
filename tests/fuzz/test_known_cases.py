"""Damage that chance is slow to hit upon, each with the right outcome."""

import codecs
import io
import json
import os
import zipfile

import polars as pl
import pytest

from risk.models import Weather
from risk.weather.files import read_forecasts
from scheduling.imports.profiles import Profile, load_profile, parse_profile
from scheduling.imports.uploads import add_upload
from scheduling.ingest import Refused
from scheduling.models import Batch, Source
from tests.clinic import command, patient
from tests.files import parquet, read, workbook
from tests.fuzz import test_hl7 as hl7
from tests.fuzz.promises import assert_clear
from tests.fuzz.test_weather import HOURS, refresh
from tests.messages import bundle, message, resource

CSV = "appointment_id,start,status,family_name\na9,2027-03-11,booked,Müller\n"
VISIT = {"start": ["2027-03-11"], "status": ["booked"]}


def edited_book(old, new):
    content = workbook({"Diary": [["start", "status", "patient_id"], ["2027-03-11", "booked", 7]]})
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    assert any(old in part for part in parts.values())
    with zipfile.ZipFile(file := io.BytesIO(), "w") as book:
        for name, part in parts.items():
            book.writestr(name, part.replace(old, new))
    return file.getvalue()


def test_a_byte_order_mark_outranks_the_profiles_encoding():
    [row] = read(CSV.encode("utf-8-sig"), encoding="cp1252")
    assert (row["appointment_id"], row["family_name"]) == ("a9", "Müller")


def test_a_file_that_belies_its_byte_order_mark_is_not_read_as_something_else():
    with pytest.raises(Refused, match="not text in UTF-8"):
        read(codecs.BOM_UTF8 + CSV.encode("cp1252"))


def test_the_encoding_of_a_body_is_never_guessed(feed):
    body = json.dumps({"patient_id": "p1", "family_name": "Müller"}, ensure_ascii=False)
    response = feed.send("patients", body.encode("cp850"))
    assert (response.status_code, patient().family_name) == (400, "")


@pytest.mark.parametrize("encoding", ["utf-7", "unicode_escape"])
def test_an_encoding_that_can_spell_half_a_character_is_refused_when_it_does(encoding):
    with pytest.raises(Refused):
        read(CSV.replace("ü", "\ud800").encode(encoding), encoding=encoding)


@pytest.mark.parametrize(
    ("name", "content"), [("import_appointments", CSV), ("import_messages", message())]
)
def test_a_files_name_need_not_be_utf_8(db, tmp_path, name, content):
    path = tmp_path / os.fsdecode(b"M\xe4rz")
    path.write_text(content)
    command(name, path)
    assert Batch.objects.latest("pk").file_name == "M\ufffdrz"


@pytest.mark.parametrize("count", [b"9" * 11, b"9" * 19])
def test_no_memory_is_reserved_for_the_texts_that_a_workbook_claims_to_have(count):
    [row] = read(edited_book(b'uniqueCount="5"', b'uniqueCount="%b"' % count))
    assert row["status"] == "booked"


def test_a_workbooks_number_that_is_not_one_stays_as_written():
    assert read(edited_book(b"<v>7</v>", b"<v>1.2.3E+4</v>"))[0]["patient_id"] == "1.2.3E+4"


@pytest.mark.parametrize(
    "content",
    [parquet(VISIT | {"no\0te": ["x"]}), edited_book(b"patient_id", b"no_x0000_te")],
    ids=["parquet", "workbook"],
)
def test_a_header_loses_its_nul_as_a_cell_does(diary, content):
    upload = add_upload(content, "diary", Profile(), source=Source.objects.get(), by="test")
    assert upload.headers == ["start", "status", "note"]


@pytest.mark.parametrize(
    "infinity",
    [
        pl.Series([2**31 - 1]).cast(pl.Date),
        pl.Series([2**63 - 1]).cast(pl.Datetime("us")),
        pl.Series([-(2**63) + 1]).cast(pl.Datetime("us", "Europe/London")),
        pl.Series([2**63 - 1]).cast(pl.Duration("us")),
    ],
    ids=["date", "time", "instant", "duration"],
)
def test_a_databases_infinity_spoils_only_its_own_cell(infinity):
    [row] = read(parquet(VISIT | {"valid_to": infinity, "booked_at": infinity}))
    assert (row["status"], row["booked_at"]) == ("booked", "out of range")


@pytest.mark.parametrize(
    "text",
    [
        "ignored = " + "[" * 5000,
        "version = " + "9" * 5000,
        '[statuses]\n"a\\u0000" = "booked"',
        '[values]\nclinic = { N = "a\\u0000" }',
        f'timezone = "{"x" * 5000}"',
        "\n".join(f"key{n} = 1" for n in range(500)),
    ],
    ids=lambda text: text[:12],
)
def test_a_profile_that_could_not_be_stored_or_read_is_refused(text):
    with pytest.raises(Refused) as refusal:
        parse_profile(text, "sample")
    assert_clear(str(refusal.value))


def test_a_profile_pasted_in_place_of_its_name_is_not_found(db):
    with pytest.raises(Refused, match="There is no profile"):
        load_profile("version = 1 " * 50)


def test_a_bundles_answer_keeps_step_with_entries_that_are_not_resources(feed):
    untyped = {"resource": resource("a8", resourceType=None)}
    sent = bundle(untyped, {"resource": "a9"}, resource("a9"), type="batch")
    sent["entry"][:0] = ["a7", None]
    answer = feed.post("/fhir/", sent, "application/fhir+json").json()
    assert [each["response"]["status"][:3] for each in answer["entry"]] == [*["422"] * 4, "201"]


@pytest.mark.parametrize(
    ("charset", "written", "name"),
    [
        ("8859/2", "Wa\\XB3\\sa", "Wałsa"),
        ("", "M\\XFC\\ller", "Müller"),
        ("", "\\X81\\", "\\X81\\"),
    ],
)
def test_a_hex_escape_is_in_the_messages_own_character_set(feed, charset, written, name):
    assert hl7.post(feed, message("ADT^A08", msh={18: charset}, PID={5: written})) == ["AA"]
    assert patient().family_name == name


@pytest.mark.parametrize("offset", ["+01:00", "-08:00"])
def test_a_forecasts_day_is_the_one_written(diary, offset):
    text = f"date,max_wind_kmh\n2027-06-11T00:00{offset},3\n2027-06-11T23:00{offset},3\n"
    assert set(map(str, read_forecasts(text.encode(), None, None)["day"])) == {"2027-06-11"}


@pytest.mark.parametrize("wind", [float("nan"), float("inf"), -999, 1e30])
def test_an_impossible_measure_from_open_meteo_is_unknown(diary, monkeypatch, wind):
    refresh(monkeypatch, {"hourly": HOURS | {"wind_speed_10m": [wind] * 24}})
    assert list(Weather.objects.values_list("max_wind_kmh", "precipitation_mm")) == [(None, 36)]


@pytest.mark.parametrize(
    "answer",
    [*({"hourly": HOURS | {"time": [t] * 24}} for t in (None, "0000-01-01")), b"[" * 10**5],
    ids=["no time", "year 0", "nested"],
)
def test_an_answer_from_open_meteo_with_no_real_day_stores_nothing(diary, monkeypatch, answer):
    refresh(monkeypatch, answer)
    assert not Weather.objects.exists()


def test_a_forecasts_day_may_be_excels_count_of_days(diary):
    [day] = read_forecasts(b"date,max_wind_kmh\n46457,3\n", None, None)["day"]
    assert str(day) == "2027-03-11"


@pytest.mark.parametrize(("other", "start"), [("14:30", "12:15"), ("2:30", "12:15 Am")])
def test_a_morning_session_that_runs_past_noon_is_not_put_at_midnight(other, start):
    text = f"Date,Time,AM/PM,Status\n2027-03-11,12:15,AM,booked\n2027-03-11,{other},PM,booked"
    assert read(text)[0]["start"] == f"2027-03-11 {start}"


def test_fhir_codes_are_read_in_any_case(feed):
    phones = [
        {"system": "Phone", "use": use, "value": number}
        for use, number in [("OLD", "0111"), ("Home", "0222"), ("Mobile", "0333")]
    ]
    number = {"type": {"coding": [{"code": "mr"}]}, "value": "007"}
    sent = {"resourceType": "Patient", "id": "p1", "identifier": [number], "telecom": phones}
    feed.post("/fhir/", sent, "application/fhir+json")
    held = patient()
    assert (held.record_number, held.phone, held.other_phone) == ("007", "0333", "0222")


def test_hl7_codes_are_read_in_any_case(feed):
    hl7.post(feed, message("ADT^A08", PID={3: "p1^^^^mr", 13: "0111^^fx~0222^^ph"}))
    assert (patient().record_number, patient().phone) == ("p1", "0222")


@pytest.mark.parametrize(
    "kind",
    [{"coding": [{"code": "ss"}]}, {"coding": [{"code": "X"}, {"code": "SS"}]}, {"text": "SSN"}],
)
def test_a_social_security_number_is_no_id_however_it_is_labelled(feed, kind):
    sent = {"resourceType": "Patient", "identifier": [{"type": kind, "value": "078-05-1120"}]}
    assert feed.post("/fhir/", sent, "application/fhir+json").status_code == 422
