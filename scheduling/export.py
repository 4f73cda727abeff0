"""Current appointments as standard CSV: the source's facts, without our own timestamps."""

import json
from collections.abc import Iterator

import polars as pl

from scheduling import bulk
from scheduling.clock import Clocks
from scheduling.columns import COLUMNS, DATE_OF, EXTRA_PREFIX, NAMES, TIMES
from scheduling.ingest.patients import DETAILS as PATIENT_DETAILS
from scheduling.ingest.rules import OUTCOME
from scheduling.models import Appointment, ClinicCode
from scheduling.models.appointments import AppointmentQuerySet
from scheduling.spreadsheets import guarded

BLOCK_ROWS = 100_000
PATHS = {
    **{name: name for name in [*NAMES, *DATE_OF.values(), "extras", "clinic_id", "source_id"]},
    **{name: f"patient__{name}" for name in [*PATIENT_DETAILS, "has_own_id"]},
    **{name: f"present__{name}" for name in OUTCOME[1:]},
    "appointment_id": "external_id",
    "patient_id": "patient__external_id",
    "clinic": "clinic__name",
    "specialty": "clinic__specialty__name",
    "provider": "provider__code",
    "visit_type": "visit_type__code",
    "zone": "clinic__timezone",
}


def standard_rows(appointments: AppointmentQuerySet) -> pl.DataFrame:
    """By id. Times are ISO 8601 with the clinic's offset, or a date where that is all we know."""
    rows = bulk.read(appointments.with_present_outcome(), **PATHS)
    codes = bulk.read(ClinicCode.objects.all(), "id", "source_id", "clinic_id", "code")
    codes = codes.sort("id").unique(["source_id", "clinic_id"], keep="first")
    rows = rows.join(codes, ["source_id", "clinic_id"], "left").sort("appointment_id", "source_id")

    clocks = Clocks(rows["zone"].unique())
    rows = rows.with_columns(
        *(clocks.iso_text(pl.col(name)) for name in TIMES),
        clinic="code",
        patient_id=pl.when("has_own_id").then("patient_id"),
    )
    dates = (pl.col(name).fill_null(pl.col(date).cast(pl.String)) for name, date in DATE_OF.items())
    return rows.with_columns(dates).select(*NAMES, "extras")


def csv_blocks(appointments: AppointmentQuerySet) -> Iterator[str]:
    current = appointments.filter(is_current=True)
    index = bulk.read(current, "id", "external_id", "source_id", "extras")
    index = index.sort("external_id", "source_id")
    extras = sorted(
        {name for held in index["extras"].drop_nulls().unique() for name in json.loads(held)}
    )
    texts = [column.name for column in COLUMNS if column.kind in ("id", "text")]
    for first in range(0, max(len(index), 1), BLOCK_ROWS):
        block = bulk.Among("id", index["id"].slice(first, BLOCK_ROWS))
        rows = standard_rows(Appointment.objects.filter(block)).with_columns(
            *(guarded(pl.col(name)) for name in texts),
            *(
                guarded(pl.col("extras").str.json_path_match(f"$.{name}")).alias(
                    EXTRA_PREFIX + name
                )
                for name in extras
            ),
        )
        yield rows.drop("extras").write_csv(include_header=not first)
