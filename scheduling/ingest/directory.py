"""Finds, or creates, the clinics, providers and visit types that rows name."""

import unicodedata

import polars as pl

from scheduling.ingest import footprints
from scheduling.ingest.delivery import Reading
from scheduling.models import Batch, Clinic, ClinicCode, Provider, Source, Specialty, VisitType


def find_clinics(rows: pl.DataFrame, source: Source, reading: Reading) -> pl.DataFrame:
    """Adds `clinic_id` where the clinic exists, and the `zone` that it has or will have."""
    clinics = list(Clinic.objects.values_list("pk", "name", "timezone", "codes"))
    # A clinic set up by hand is taken over by the first source to use its name.
    known = {_key(name): pk for pk, name, _, code in clinics if code is None and not source.is_test}
    known |= _by_code(ClinicCode, source, "clinic_id")
    clinic_id = _look_up(rows["clinic"].fill_null(""), known)
    named = pl.col("clinic").is_not_null() | pl.col("held_clinic_id").is_null()
    zones = {pk: zone for pk, _, zone, _ in clinics}
    return rows.with_columns(
        clinic_id=pl.when(named).then(clinic_id).otherwise("held_clinic_id")
    ).with_columns(
        zone=pl.col("clinic_id").replace_strict(
            zones, default=reading.timezone or source.timezone, return_dtype=pl.String
        )
    )


def register(rows: pl.DataFrame, batch: Batch, reading: Reading) -> pl.DataFrame:
    """Creates whatever is still unknown, and adds `provider_id` and `visit_type_id`."""
    source = batch.source
    rows = _register_clinics(rows, batch, reading)
    _name_specialties(rows, batch)
    for model, column in ((Provider, "provider"), (VisitType, "visit_type")):
        known = _by_code(model, source, "pk")
        held = set(known.values())
        for code in rows[column].drop_nulls().unique().sort():
            if _key(code) not in known:
                known[_key(code)] = model.objects.create(source=source, code=code).pk
        footprints.leave(footprints.Action.ADDED, model, list({*known.values()} - held), batch)
        rows = rows.with_columns(_look_up(rows[column], known).alias(f"{column}_id"))
    return rows


def _register_clinics(rows: pl.DataFrame, batch: Batch, reading: Reading) -> pl.DataFrame:
    source = batch.source
    known = _by_code(ClinicCode, source, "clinic_id")
    naming = rows.filter(pl.col("clinic").is_not_null() | pl.col("held_clinic_id").is_null())
    codes = naming.select(pl.col("clinic").fill_null(""), "clinic_id", "zone").unique()
    for code, clinic_id, zone in codes.sort("clinic").iter_rows():
        if _key(code) in known:
            continue
        if clinic_id is None:
            name = f"{code[:190]} (test)" if code and source.is_test else code or source.name
            clinic = Clinic.objects.create(name=name, timezone=zone, country=reading.country)
            clinic_id = footprints.added(clinic, batch)
        link = ClinicCode.objects.create(source=source, code=code, clinic_id=clinic_id)
        footprints.added(link, batch)
        known[_key(code)] = clinic_id
    created = _look_up(rows["clinic"].fill_null(""), known)
    return rows.with_columns(clinic_id=pl.coalesce("clinic_id", created))


def _name_specialties(rows: pl.DataFrame, batch: Batch) -> None:
    named = rows.drop_nulls("specialty").sort("line").unique("clinic_id", keep="first")
    names = dict(named.select("clinic_id", "specialty").iter_rows())
    footprints.restated(Clinic, list(names), batch)
    for clinic in Clinic.objects.filter(pk__in=names, specialty=None):
        specialty, is_new = Specialty.objects.get_or_create(name=names[clinic.pk])
        action = footprints.Action.ADDED if is_new else footprints.Action.RESTATED
        footprints.leave(action, Specialty, [specialty.pk], batch)
        footprints.update(
            Clinic, pl.DataFrame({"id": clinic.pk, "specialty_id": specialty.pk}), batch
        )


def _key(code: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", code).casefold().split()).rstrip(".")


def _by_code(
    model: type[ClinicCode | Provider | VisitType], source: Source, field: str
) -> dict[str, int]:
    return {
        _key(code): pk
        for code, pk in model.objects.filter(source=source).values_list("code", field)
    }


def _look_up(codes: pl.Series, known: dict[str, int]) -> pl.Series:
    ids = {code: known.get(_key(code)) for code in codes.drop_nulls().unique()}
    return codes.replace_strict(ids, default=None, return_dtype=pl.Int64)
