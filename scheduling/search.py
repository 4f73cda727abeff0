"""Finds patients by name, birth date, record number or phone."""

import re
from contextlib import suppress
from datetime import date

import polars as pl
from django.db.models import QuerySet

from scheduling import bulk
from scheduling.models import Patient, SearchKey
from scheduling.models.patients import PHONES
from scheduling.search_keys import LONGEST_KEY, as_one_word, phone_digits, phone_key, words

MOST_WORDS = 6
# More than this can reach into a trunk prefix or country code, which vary with who wrote it.
PHONE_DIGITS_COMPARED = 8
DATE = re.compile(r"\b(\d{1,4})[/.-](\d{1,2})[/.-](\d{1,4})\b", re.ASCII)
TEXT = pl.col("text")


def find_patients(query: str, among: QuerySet[Patient]) -> QuerySet[Patient]:
    """A number or id must be whole. A name matches by the start of each word typed."""
    if exact := [*_by_id(query.strip()), *_by_phone(query)]:
        return among.filter(pk__in=exact)
    starts = _read(DATE.sub(" ", query), words(TEXT))[:MOST_WORDS]
    if all(len(start.encode()) < 2 for start in starts):
        return among.none()
    for start in starts:
        keys = SearchKey.objects.filter(key__startswith=start[:LONGEST_KEY])
        among = among.filter(pk__in=keys.values("patient"))
    born = DATE.search(query)
    return among.filter(birth_date__in=_readings(born)) if born else among


def with_record_number(number: str, among: QuerySet[Patient]) -> QuerySet[Patient]:
    """Exactly as written. The search keys are only the index."""
    if "\0" in number:
        return among.none()
    return among.filter(record_number=number, search_keys__key=_whole(number))


def _whole(text: str) -> str:
    return _read(text, as_one_word(TEXT).str.head(LONGEST_KEY))[0]


def _by_id(query: str) -> list[int]:
    named = Patient.objects.filter(external_id=query, has_own_id=True)
    ids = list(named.values_list("pk", flat=True))
    if any(character.isdigit() for character in query):
        ids += SearchKey.objects.filter(key=_whole(query)).values_list("patient", flat=True)
    return ids


def _by_phone(query: str) -> list[int]:
    if not (typed := _read(query, phone_digits(TEXT))):
        return []
    wanted = max(typed, key=len)[-PHONE_DIGITS_COMPARED:]
    keys = SearchKey.objects.filter(key__in=_read(wanted, phone_key(TEXT)))
    held = bulk.read(Patient.objects.filter(pk__in=keys.values("patient")), "id", *PHONES)
    held = held.unpivot(index="id", value_name="text").with_columns(phone_digits(TEXT))
    is_same = TEXT.str.ends_with(wanted) | pl.lit(wanted).str.ends_with(TEXT)
    return held.explode("text").filter(is_same)["id"].to_list()


def _read(text: str, reading: pl.Expr) -> list[str]:
    """What was typed goes through the same expressions as what is stored."""
    found = pl.DataFrame({"text": [text]}).select(reading).item()
    return [found] if isinstance(found, str) else found.to_list()


def _readings(written: re.Match[str]) -> list[date]:
    """Day first or month first: both are searched for, and the results show the birth date."""
    first, middle, last = map(int, written.groups())
    years = [last] if last > 99 else [1900 + last, 2000 + last]
    orders = [(year, *rest) for year in years for rest in [(middle, first), (first, middle)]]
    days = []
    for year, month, day in [(first, middle, last)] if first > 31 else orders:
        with suppress(ValueError):
            days.append(date(year, month, day))
    return days
