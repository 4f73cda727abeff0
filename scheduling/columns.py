"""The standard columns, declared once for files, the API and the export."""

from dataclasses import dataclass
from typing import Literal

LONGEST_TEXT = 200
EXTRA_PREFIX = "extra_"
# As one of a patient's text details, this takes the value away. It is how HL7 says so.
CLEARED = '""'


@dataclass(frozen=True)
class Column:
    name: str
    kind: Literal[
        "id", "text", "time", "date", "flag", "number", "amount", "decile", "status", "who"
    ]
    help: str
    most: int = 0


COLUMNS = (
    Column("appointment_id", "id", "The source's id. Derived from the row when missing."),
    Column("patient_id", "id", "The source's id. Without it a visit has no history."),
    Column("clinic", "text", "The source's code or name. An unknown clinic is created."),
    Column("specialty", "text", "Given to the clinic if it has none."),
    Column("provider", "text", "Who sees the patient."),
    Column("visit_type", "text", "The kind of visit."),
    Column("start", "time", "When the visit starts. A date alone is enough."),
    Column("duration_minutes", "number", "The length of the slot.", most=24 * 60),
    Column("booked_at", "time", "When the booking was made."),
    Column("status", "status", "`booked`, or an outcome."),
    Column("changed_at", "time", "When it was cancelled or moved."),
    Column("changed_by", "who", "Who cancelled or moved it: `patient` or `clinic`."),
    Column("rescheduled_from", "id", "The id of the booking that this one replaces."),
    Column("confirmed_at", "time", "When the patient confirmed."),
    Column("walk_in", "flag", "The patient came without a booking."),
    Column("updated_at", "time", "When the source last changed the record. Orders updates."),
    Column("record_number", "id", "The patient's medical record number."),
    Column("given_name", "text", "The patient's given name."),
    Column("family_name", "text", "The patient's family name."),
    Column("birth_date", "date", "The patient's date of birth."),
    Column("sex", "text", "Kept for fairness audits. Not a model input."),
    Column("phone", "text", "The number to call."),
    Column("email", "text", "The patient's e-mail address."),
    Column("language", "text", "The patient's preferred language."),
    Column("interpreter", "flag", "The patient needs an interpreter."),
    Column("insurance", "text", "The patient's insurance or payer class."),
    Column("postcode", "text", "The patient's postcode."),
    Column("deceased", "flag", "The patient has died. A date of death counts as true."),
    Column("do_not_contact", "flag", "The patient must not be contacted."),
    Column("age", "number", "Years old at the visit, where there is no birth date.", most=130),
    Column("booked_via", "text", "How it was booked, such as desk, phone or portal."),
    Column("arrived_at", "time", "When the patient checked in."),
    Column("first_visit", "flag", "A new-patient visit rather than a follow-up."),
    Column("video", "flag", "A video or phone visit."),
    Column("copay", "amount", "What the patient pays for the visit.", most=10**7),
    Column("distance_km", "amount", "From the patient's home to the clinic.", most=20_000),
    Column("usual_provider", "text", "The patient's own doctor, written as in `provider`."),
    Column("household_id", "id", "The same for patients who live together."),
    Column("ethnicity", "text", "Kept for fairness audits. Not a model input."),
    Column("deprivation", "decile", "Of the patient's area, from 1 to 10.", most=10),
    Column("portal_login_at", "time", "When the patient last logged in to the portal."),
    Column("bounced_at", "time", "When a message to the patient last failed to arrive."),
    Column("other_phone", "text", "A second number for the patient."),
    Column("carer_name", "text", "The patient's carer or guardian."),
    Column("carer_phone", "text", "The carer's or guardian's number."),
    Column("admitted", "flag", "The patient is staying in hospital."),
    Column("preferred_channel", "text", "How the patient likes to be reminded: `sms` or `email`."),
    Column("sms_consent", "flag", "The patient has agreed to text messages, or refused them."),
    Column("email_consent", "flag", "The patient has agreed to e-mails, or refused them."),
)
NAMES = [column.name for column in COLUMNS]
TIMES = [column.name for column in COLUMNS if column.kind == "time"]
PATIENT_DETAILS = (
    *("record_number", "given_name", "family_name", "birth_date", "sex", "language", "interpreter"),
    *("phone", "other_phone", "email", "carer_name", "carer_phone"),
    *("insurance", "postcode", "ethnicity", "deprivation", "household_id", "usual_provider"),
    *("admitted", "deceased", "do_not_contact", "portal_login_at", "bounced_at"),
    *("preferred_channel", "sms_consent", "email_consent"),
)
REQUIRED = ("start", "status")
# These times are stored with their local date, because the date may be all that is known.
DATE_OF = {"start": "day", "booked_at": "booked_on", "changed_at": "changed_on"}
