"""What the status codes of well-known systems mean."""

from dataclasses import dataclass

from scheduling.statuses import PLAIN_WORDS, THEN, by_value


@dataclass(frozen=True)
class StatusMap:
    title: str
    # Headers, in lower case and without spacing, that only this system's exports have.
    telltale: str
    statuses: dict[str, str]


def _words_for(meaning: str) -> list[str]:
    return [words for words, each in PLAIN_WORDS.items() if each == meaning]


def _x_with(*reasons: str) -> list[str]:
    return [status + THEN + reason for status in ("x", "x - Cancelled") for reason in reasons]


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
        # A no-show is recorded as a cancellation, so x says nothing without a reason that we know.
        by_value(
            not_an_appointment=["o", "o - Open Slot", "o - Open"],
            booked=["f", "f - Filled", "f - Future"],
            attended=["2", "3", "4", "2 - Checked In", "3 - Checked Out", "4 - Charge Entered"],
            no_show=["reason:no show*", "reason:patient no show*", "reason:pt no show*"],
            cancelled=_x_with(
                *_words_for("cancelled"),
                *("cancelled", "cancelled from API", "weather", "inclement weather"),
                *("insurance", "insurance issue", "no authorization", "no referral"),
                *("deceased", "patient deceased", "hospitalized", "patient hospitalized"),
            ),
            cancelled_by_patient=_x_with(
                *_words_for("cancelled_by_patient"),
                *("patient request", "patient sick", "patient ill", "feeling better"),
                *("cancelled via portal", "cancelled via reminder", "cancelled via reminder call"),
            ),
            cancelled_by_clinic=[
                "reason:provider unavailable",
                *_x_with(*_words_for("cancelled_by_clinic")),
                *_x_with("provider request", "office closed", "bumped"),
            ],
            rescheduled=_x_with("rescheduled", "reschedule"),
            rescheduled_by_patient=["reason:patient rescheduled", *_x_with("pt rescheduled")],
            rescheduled_by_clinic=_x_with(*_words_for("rescheduled_by_clinic")),
            entered_in_error=[
                "reason:scheduling error",
                *_x_with("scheduled in error", "entered in error", "duplicate"),
            ],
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
