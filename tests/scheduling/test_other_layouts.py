"""Made-up files in the layouts of well-known systems."""

import pytest

from scheduling.imports.importing import import_file
from scheduling.imports.profiles import Profile, built_in_profiles, load_profile, parse_profile
from scheduling.ingest import Refused
from scheduling.models import Source
from scheduling.status_maps import STATUS_MAPS
from scheduling.statuses import MEANINGS
from tests.clinic import ZONE, appointment, at, causes, exported, send, visit
from tests.files import read

pytestmark = pytest.mark.usefixtures("clock")

# The header, a row with gaps for its id and status, and what each status should become.
EXPORTS = {
    "nhs": (
        "Attendance_Identifier,Local_Patient_Identifier,Clinic_Code,Appointment_Date,"
        "Appointment_Time,Attended_Or_Did_Not_Attend",
        "{},007,North,01/03/2027,1430,{}",
        {
            **{"5": "attended", "06": "attended_late", "7": "late_not_seen", "3.0": "no_show"},
            **{"2": "cancelled patient", "4": "cancelled clinic", "0": "booked", "1": "held"},
        },
    ),
    "epic-clarity": (
        "PAT_ENC_CSN_ID,PAT_ID,DEPARTMENT_ID,DEPARTMENT_NAME,CONTACT_DATE,APPT_TIME,"
        "APPT_STATUS_C,CANCEL_INITIATOR",
        "{},007,1001,North,2027-03-01 00:00:00.000,2027-03-01 14:30:00.000,{}",
        {
            **{"1,NULL": "booked", "2,NULL": "attended", "6,": "attended", "4,": "no_show"},
            **{"3,PATIENT": "cancelled patient", "3,PROVIDER": "cancelled clinic"},
            **{"3,OTHER": "cancelled", "5,": "left_unseen", "101,": "held"},
        },
    ),
    "athenahealth": (
        "appointmentid,patientid,department,date,starttime,appointmentstatus,apptcancelreason",
        "{},007,North,03/01/2027,02:30 PM,{}",
        {
            **{"f,": "booked", "3,": "attended", "4 - Charge Entered,": "attended"},
            **{"x,PATIENT NO SHOW": "no_show", "x,No-Show (fee)": "no_show"},
            **{"x,WEATHER": "cancelled", "x,PATIENT RESCHEDULED": "rescheduled patient"},
            **{"x,": "held", "x,21": "held", "o,": "skipped"},
            **{"x,PT DID NOT COME": "held", "x,CANCELLED - NOT A NO SHOW": "held"},
            **{"x,N/S": "no_show", "x - Cancelled,PROVIDER UNAVAILABLE": "cancelled clinic"},
        },
    ),
    "openemr": (
        "pc_eid,pc_pid,pc_facility,pc_time,pc_eventDate,pc_startTime,pc_apptstatus",
        "{},007,North,2027-01-04 09:00:00,2027-03-01,14:30:00,{}",
        {
            **dict.fromkeys(["-", "*", "+", "SMS", "- None"], "booked"),
            **dict.fromkeys(["@", "<", ">", "$", "@ Arrived"], "attended"),
            **{"~": "attended_late", "!": "left_unseen", "?": "no_show", "%": "cancelled"},
        },
    ),
    "open-dental": (
        "AptNum,PatNum,ClinicNum,AptDateTime,DateTimeArrived,SecDateTEntry,AptStatus,ProcCode",
        "{},007,North,2027-03-01 14:30:00,2027-03-01 00:00:00,0001-01-01 00:00:00,{}",
        {
            **{"1,D0120": "booked", "2,D0120": "attended", "Complete,": "attended"},
            **{"5,D9986": "no_show", "Broken,D9987": "cancelled", "3,D9986": "no_show"},
            **{"5,D0120": "held", "5,": "held", "6,": "skipped"},
        },
    ),
    "cerner": (
        "SCH_EVENT_ID,PERSON_ID,APPT_LOCATION,BEG_DT_TM,STATE_MEANING",
        "{},007,North,01-MAR-2027 14:30:00.00,{}",
        {"CONFIRMED": "booked", "CHECKED OUT": "attended", "NOSHOW": "no_show", "HOLD": "booked"},
    ),
}


@pytest.mark.parametrize("system", EXPORTS)
def test_a_systems_export_needs_only_its_profile(db, system):
    header, row, expected = EXPORTS[system]
    content = "\n".join([header, *(row.format(n, text) for n, text in enumerate(expected))])
    profile = load_profile(system).changed(timezone=ZONE)
    receipt = import_file(content.encode(), profile, source="pas", by="test")

    diary, found = exported(), {}
    for n, (text, verdict) in enumerate(zip(expected, receipt.rows.to_dicts(), strict=True)):
        loaded = diary.get(str(n), {"status": "held" if verdict["is_held"] else verdict["result"]})
        found[text] = f"{loaded['status']} {loaded.get('changed_by', '')}".strip()
    assert found == expected
    places = {(each["patient_id"], each["clinic"], each["start"]) for each in diary.values()}
    assert places == {("007", "North", "2027-03-01T14:30:00+00:00")}


def test_the_built_in_maps_and_profiles_are_sound(db):
    assert {m for each in STATUS_MAPS.values() for m in each.statuses.values()} <= set(MEANINGS)
    assert set(STATUS_MAPS) <= set(built_in_profiles())
    for name in built_in_profiles():
        profile = load_profile(name)
        assert parse_profile(profile.as_toml(), name).model_dump() == profile.model_dump()


def test_a_sources_built_in_map_serves_any_channel_and_gives_way_to_its_own(db):
    Source.objects.create(name="pas", status_map="nhs", statuses={"7": "attended_late"})
    send(
        visit("a1", start="2027-03-01", status="3"),
        visit("a2", start="2027-03-02", status="7"),
        channel="api",
    )
    assert [appointment(id).status for id in ("a1", "a2")] == ["no_show", "attended_late"]


@pytest.mark.parametrize(
    ("setting", "skipped", "repeated"),
    [
        ("before", "2027-03-28 01:30", "2026-10-25 00:30"),
        ("after", "2027-03-28 00:30", "2026-10-25 01:30"),
    ],
)
def test_a_setting_decides_times_in_a_clock_change(db, setting, skipped, repeated):
    row = visit(start="2027-03-28 01:30", booked_at="2026-10-25 01:30")
    assert "set clock_change to before or after" in causes(send(row))[0]
    Source.objects.update(clock_change=setting)
    send(row, channel="hl7")
    assert (appointment().start, appointment().booked_at) == (
        at(skipped, "UTC"),
        at(repeated, "UTC"),
    )


def test_a_sources_date_order_serves_its_files_unless_their_profile_has_one(db):
    Source.objects.create(name="pas", date_order="mdy")
    for id, profile in (("a1", Profile()), ("a2", Profile(date_order="dmy"))):
        content = f"appointment_id,start,status\n{id},03/04/2027,booked"
        import_file(content.encode(), profile, source="pas", by="test")
    assert [str(appointment(id).day) for id in ("a1", "a2")] == ["2027-03-04", "2027-04-03"]


@pytest.mark.parametrize(
    ("header", "cells", "start"),
    [
        ("Appt Date,Appt Time", "2027-03-09,2:30 PM", "2027-03-09 2:30 PM"),
        ("Time,Date", "930,9/3/2027 12:00:00 AM", "9/3/2027 09:30"),
        ("start,start_time", "2027-03-09,1900-01-01 14:30", "2027-03-09 14:30"),
        ("Date of Visit,Start Time", "2027-03-09,NULL", "2027-03-09"),
        ("appointment_date,start_time,appointment_time", "2027-03-09,9:12,9:00", "2027-03-09 9:00"),
        ("Booking Date,Date", "2027-01-01,2027-03-09", "2027-03-09"),
        ("Date,Time", "2027-03-09 14:30,14:30", "2027-03-09 14:30"),
        ("Date,Time", "2027-03-09 12:00,14:30", "2027-03-09 12:00 14:30"),
        ("Date", "67945", "67945"),
    ],
)
def test_the_start_is_found_in_one_column_or_two(header, cells, start):
    assert read(f"{header},Status\n{cells},booked")[0]["start"] == start


def test_a_date_that_has_lost_its_leading_zero_is_not_taken_for_excels_count_of_days():
    assert read("start,status\n40327,booked\n150327,booked")[0]["start"] == "40327"


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("Scheduled Date,Status,x,y", "Perhaps “Scheduled Date” is start"),
        ("start,status,Location,Site", "clinic could be “Location” or “Site”"),
        ("start,status,Patient No,Patient Ref", "patient_id could be"),
    ],
)
def test_a_header_that_could_mean_something_else_is_not_guessed(header, message):
    with pytest.raises(Refused, match=message):
        read(f"{header}\n1,2,3,4")


def test_a_profile_overrules_synonyms_and_can_swap_values():
    content = "start,status,Site,Unit,Gender,MRN,Mode\n2027-03-09,booked,A,B,F,7,Tele"
    settings = {
        "columns": {"clinic": "Unit", "video": "Mode"},
        "values": {"video": {"tele": "yes"}},
    }
    (row,) = read(content, ignored=["Gender"], **settings)
    assert row == {"line": 2, "start": "2027-03-09", "status": "booked"} | {
        "clinic": "B",
        "record_number": "7",
        "video": "yes",
    }


def test_what_a_sql_tool_prints_around_the_rows_is_skipped():
    content = "start     |status\n----------|------\n2027-03-09|booked\n\n(1 row affected)\n"
    assert read(content) == [{"line": 3, "start": "2027-03-09", "status": "booked"}]
