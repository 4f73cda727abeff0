"""What the status codes of well-known systems mean."""

from dataclasses import dataclass

from scheduling.statuses import by_value


@dataclass(frozen=True)
class StatusMap:
    title: str
    # Headers, in lower case and without spacing, that only this system's exports have.
    telltale: str
    statuses: dict[str, str]


STATUS_MAPS = {
    "nhs": StatusMap(
        "NHS attendance codes",
        "attendedordidnotattend.*|attendordnacode|attendkey|attendancestatus(code)?",
        # 0 is an appointment in the future, and 9 one whose outcome is not known.
        by_value(
            booked=["0", "9"],
            attended=["5"],
            attended_late=["6"],
            late_not_seen=["7"],
            no_show=["3"],
            cancelled_by_patient=["2"],
            cancelled_by_clinic=["4"],
        ),
    ),
    "epic-clarity": StatusMap(
        "Epic Clarity",
        "apptstatusc|patenccsnid",
        by_value(
            booked=["1"], attended=["2", "6"], cancelled=["3"], no_show=["4"], left_unseen=["5"]
        ),
    ),
    "athenahealth": StatusMap(
        "athenahealth",
        "apptslotstatus|apptcancelreason|appointmentcancelreason(id|name)|athena.*",
        # A no-show is recorded as a cancellation, so x says nothing without its reason.
        by_value(
            not_an_appointment=["o", "o - Open Slot", "o - Open"],
            booked=["f", "f - Filled", "f - Future"],
            attended=["2", "3", "4", "2 - Checked In", "3 - Checked Out", "4 - Charge Entered"],
            cancelled=["x | *", "x - Cancelled | *"],
            no_show=["reason:*no show*", "reason:*did not show*", "reason:missed appointment"],
            cancelled_by_patient=["reason:patient cancelled", "reason:patient canceled"],
            rescheduled_by_patient=["reason:patient rescheduled"],
            cancelled_by_clinic=["reason:provider unavailable", "reason:provider cancelled"],
            entered_in_error=["reason:scheduling error"],
        ),
    ),
    "openemr": StatusMap(
        "OpenEMR",
        "pcapptstatus|pceid",
        # The tables hold the sign alone, and the reports add its title.
        by_value(
            booked=[
                *("-", "*", "^", "#", "+", "SMS", "EMAIL", "AVM", "CALL"),
                *("- None", "* Reminder done", "^ Pending", "# Ins/fin issue", "+ Chart pulled"),
                *("SMS Confirmed", "EMAIL Confirmed", "AVM Confirmed", "Callback requested"),
            ],
            attended=[
                *("@", "<", ">", "$"),
                *("@ Arrived", "< In exam room", "> Checked out", "$ Coding done"),
            ],
            attended_late=["~", "~ Arrived late"],
            left_unseen=["!", "! Left w/o visit"],
            no_show=["?", "? No show"],
            cancelled=["x", "%", "x Canceled", "% Canceled < 24h"],
        ),
    ),
    "open-dental": StatusMap(
        "Open Dental",
        "aptnum|aptdatetime",
        # A broken appointment was missed or cancelled: only its procedure code tells which.
        # It is often moved on to the unscheduled list.
        by_value(
            booked=["1", "4", "ASAP"],
            attended=["2"],
            no_show=[f"{status} | D9986" for status in ("5", "Broken", "3", "UnschedList")],
            cancelled=["5 | D9987", "Broken | D9987", "3", "UnschedList"],
            not_an_appointment=["0", "6", "7", "8", "Planned", "PtNote", "PtNoteCompleted"],
        ),
    ),
    "cerner": StatusMap(
        "Oracle Health (Cerner)",
        "scheventid|schstatecd|statemeaning",
        by_value(booked=["HOLD", "PENDING"], entered_in_error=["DELETED"]),
    ),
}


def status_map_choices() -> list[tuple[str, str]]:
    return [(name, each.title) for name, each in STATUS_MAPS.items()]


def built_in_statuses(name: str | None) -> dict[str, str]:
    return STATUS_MAPS[name].statuses if name else {}
