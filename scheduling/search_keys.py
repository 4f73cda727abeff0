"""The words and numbers by which a patient can be found, however they are typed."""

import polars as pl

from scheduling.models.patients import PHONES

NAMES = ("given_name", "family_name")
KEYED = [*NAMES, "record_number", *PHONES]
LONGEST_KEY = 40
# Enough to narrow a search to a few patients, and shorter than any number's local part.
PHONE_KEY_DIGITS = 6
# Letters that Unicode does not treat as a plain letter with a mark.
PLAIN = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i"}  # noqa: RUF001


def words(text: pl.Expr) -> pl.Expr:
    """Without case, accents or apostrophes."""
    plain = text.str.normalize("NFKD").str.to_lowercase().str.replace_all(r"[\p{M}'’ʼ`]", "")  # noqa: RUF001
    return plain.str.replace_many(PLAIN).str.extract_all(r"[\p{L}\p{N}]+")


def as_one_word(text: pl.Expr) -> pl.Expr:
    """Leading zeros go too, because a spreadsheet drops them and people don't say them."""
    return words(text).list.join("").str.strip_chars_start("0")


def phone_digits(text: pl.Expr) -> pl.Expr:
    """Of each number in the text. An extension or a remark is left out."""
    plain = text.str.normalize("NFKC").str.replace_all(r"\p{Pd}", "-")
    # A slash can be inside one number or between two, so both readings are kept.
    runs = (plain.str.extract_all(rf"[0-9][0-9\s().\-{slash}]*") for slash in ("", "/"))
    digits = pl.concat_list(runs).list.eval(pl.element().str.replace_all("[^0-9]", ""))
    return digits.list.filter(pl.element().str.len_chars() >= PHONE_KEY_DIGITS)


def phone_key(digits: pl.Expr) -> pl.Expr:
    # The end of a number is the same with or without its country and area codes.
    return "#" + digits.str.tail(PHONE_KEY_DIGITS)


def keys_of(patients: pl.DataFrame) -> pl.DataFrame:
    """Each `patient_id` with each of its keys."""

    def cells(*columns: str) -> pl.DataFrame:
        given = patients.select("patient_id", pl.col(columns).cast(pl.String))
        return given.unpivot(index="patient_id", value_name="key").drop("variable").drop_nulls()

    key = pl.col("key")
    keys = pl.concat(
        [
            cells(*NAMES).with_columns(words(key)).explode("key"),
            cells(*NAMES, "record_number").with_columns(as_one_word(key)),
            cells(*PHONES)
            .with_columns(phone_digits(key))
            .explode("key")
            .with_columns(key=phone_key(key)),
        ]
    )
    return keys.with_columns(key.str.head(LONGEST_KEY)).filter(key != "").unique().sort(pl.all())
