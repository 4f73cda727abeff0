"""The kinds of record that a source can send, and the columns of each."""

from dataclasses import dataclass

from scheduling.columns import COLUMNS, PATIENT_DETAILS, REQUIRED, Column

EVENTS = ("portal_login", "reminder_sent", "bounced", "confirmed", "discharged")


@dataclass(frozen=True)
class Kind:
    name: str
    columns: tuple[Column, ...]
    required: tuple[str, ...]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def times(self) -> list[str]:
        return [column.name for column in self.columns if column.kind == "time"]


_PATIENT_ID = Column("patient_id", "id", "The source's id.")
APPOINTMENTS = Kind("appointments", COLUMNS, REQUIRED)
PATIENTS = Kind(
    "patients",
    (
        _PATIENT_ID,
        *(column for column in COLUMNS if column.name in (*PATIENT_DETAILS, "updated_at")),
        Column("merged_into", "id", "The id of the record that has replaced this one."),
    ),
    ("patient_id",),
)
ENGAGEMENT = Kind(
    "events",
    (
        _PATIENT_ID,
        Column("event", "text", f"One of {', '.join(f'`{event}`' for event in EVENTS)}."),
        Column("occurred_at", "time", "When it happened."),
        Column("appointment_id", "id", "The visit that it was about. A confirmation needs one."),
    ),
    ("event", "occurred_at"),
)
KINDS = {kind.name: kind for kind in (APPOINTMENTS, PATIENTS, ENGAGEMENT)}
