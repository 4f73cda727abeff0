"""What other systems call the standard columns.

Each pattern is matched against a whole header, in lower case and without spacing. A column's
patterns are tried in order, and the first that finds a header decides.
"""

from dataclasses import dataclass

NOTHING = "(?!)"
ID = "(id|identifier|number|num|nbr|no|ref|reference|key)"
CODE = "(id|code|number|num|no)"
NAME = "(name|desc|description|disp|display)?"
APPT = "(appointment|appt|apt)"
PATIENT = "(patient|pat|pt)"
THEIR = f"({PATIENT}s?)?"
PHONE = "(phone|telephone|tel)(number|no)?"
MOBILE = f"{THEIR}(mobile|cell|wireless)({PHONE}|number|no)?|phone(cell|mobile)"
HOME = f"{THEIR}(home|hm){PHONE}|phonehome"
CANCEL = "(cancell?ed|cancell?ation|cancel|canc)"

# These mean one thing wherever they are seen, so they apply by themselves.
SURE = {
    "appointment_id": [
        f"{APPT}{ID}",
        "(patenc)?csn(id)?|pceid|scheventid|attend(ance)?(key|identifier)",
        "(booking|visit)(id|ref|reference)",
    ],
    "patient_id": [
        f"{PATIENT}{ID}",
        "pcpid|localpatient(id|identifier)|personid|clientid|pseudohesid|tokenpersonid",
    ],
    "clinic": [
        f"({APPT})?clinic{NAME}",
        f"clinic{CODE}",
        f"({APPT}|svc)?(department|dept){NAME}",
        f"(department|dept){CODE}",
        f"({APPT})?(location|site|facility){NAME}",
        f"({APPT})?(location|site|facility)({CODE}|cd)|pcfacility",
    ],
    "specialty": [f"(clinic|department|dept|main)?special?i?ty{NAME}", "(main)?special?i?tycode"],
    "provider": [
        f"({APPT}(scheduling)?|scheduling|visit)?(provider|prov){NAME}",
        f"({APPT}|visit)?(provider|prov){CODE}|pcaid",
        f"(doctor|physician|clinician|practitioner|consultant|dentist){NAME}",
        f"(doctor|physician|clinician|practitioner|consultant|dentist){CODE}",
    ],
    "visit_type": [
        f"({APPT}|visit)type{NAME}|prcname|pccatname",
        f"({APPT}|visit)type({CODE}|cd)|({APPT})?prcid|pccatid",
    ],
    "duration_minutes": [f"({APPT}|slot)?(duration|length)(in)?min(ute)?s?", "apptlength"],
    "status": [
        f"({APPT}|visit|booking|pcappt|apptslot)status{NAME}",
        f"({APPT})?status(code|c|name)",
        "attendedordidnotattend(code)?|attendordnacode|attendance(status|code|statuscode)",
        "statemeaning|schstate(disp|display)?",
        "attended",
        "attendance",
        f"({APPT}|visit)?outcome",
    ],
    "status_reason": [
        f"({APPT})?{CANCEL}reason{NAME}|reasonfor{CANCEL}",
        f"({APPT})?{CANCEL}reason({CODE}|c)",
        "(proc|procedure|ada)code",
    ],
    "changed_by": [f"{CANCEL}initiator"],
    "walk_in": ["iswalkin|walkin(yn|flag)"],
    "record_number": [
        f"{THEIR}(mrn(id)?|medicalrecord{ID})",
        f"(chart|hospital){ID}|pubpid",
        "nhs(number|no)",
    ],
    "given_name": [f"{THEIR}(firstname|givennames?|forenames?|fname|namefirst)"],
    "family_name": [f"{THEIR}(lastname|familyname|surname|lname|namelast)"],
    "full_name": [f"{PATIENT}s?(full)?name|namefullformatted"],
    "birth_date": [f"({THEIR}|person)(dob|dateofbirth|birthdate|birthday|birthdt(tm)?)"],
    "sex": [f"({THEIR}|legal)sex(name|c)?", f"{THEIR}gender"],
    "phone": [
        f"({THEIR}|primary|preferred|contact){PHONE}",
        MOBILE,
        HOME,
    ],
    "other_phone": [
        f"(alternate|alternative|alt|secondary){PHONE}",
        MOBILE,
        HOME,
    ],
    "email": [f"{THEIR}email(address)?"],
    "language": [f"({THEIR}|preferred|primary)lang(uage)?"],
    "interpreter": ["needs?interpreter|interpreter(needed|required)(yn)?"],
    "insurance": ["insurance(type|class)|(payer|payor)(class)?|(financial|fin)class"],
    "postcode": [f"{THEIR}(zip(code)?|postalcode|postcode(ofusualaddress)?)"],
    "deceased": [f"(is|{PATIENT})deceased|deceased(yn|flag)", "dateofdeath|(death|deceased)date"],
    "preferred_channel": ["prefer(red)?(contact|communication)(method|channel)"],
    "sms_consent": ["(hipaa)?allow(sms|text)|(sms|text)(optin|consent)"],
    "email_consent": ["(hipaa)?allowemail|emailoptin"],
    "do_not_contact": ["donotcall|donotcontact(yn|flag)"],
    "age": [f"{PATIENT}age|age(in)?years|ageat({APPT}|visit)"],
    "first_visit": ["isnewpatient|newpatient(yn|flag)"],
    "event": ["event(type|name)"],
}

# These could mean something else, so they are only suggested.
LIKELY = {
    "appointment_id": [f"(encounter|visit){ID}", "id"],
    "patient_id": [f"{THEIR}mrn(id)?|pid", f"(hospital|chart|nhs|account){ID}", "patient", "id"],
    "clinic": ["practice|office|centre|center|hospital|sitecodeoftreatment"],
    "provider": ["resource(name)?"],
    "visit_type": ["type|category|service"],
    "start": ["(scheduled|encounter|service)(date(time)?|for)|dateofservice|dos|when"],
    "duration_minutes": ["duration|length|minutes"],
    "booked_at": ["scheduling(date|day)|scheduled(day|on)|booked|entrydate|pctime"],
    "status": ["state|result|no(t)?show(ed)?|show(ed)?(up)?|dna"],
    "changed_by": [f"{CANCEL}by"],
    "arrived_at": ["(checkin|arrival|arrived)(datetime|dttm|at)"],
    "full_name": ["(full)?name"],
    "event": ["type|action"],
}


@dataclass(frozen=True)
class Moment:
    """The headers of a date and time: in one column, or in two."""

    stems: list[str]
    # Headers of a whole date and time that no stem makes.
    also: str = NOTHING

    def tiers(self) -> list[tuple[str, str]]:
        """Each pattern for a header with a date, and the one for a time that belongs with it."""
        tiers = [(self.also, NOTHING)]
        for stem in self.stems:
            whole = f"({stem})(date(and)?time|dttm|dtm|timestamp|at)|datetimeof({stem})"
            day = f"({stem})(date|day|dt|on)|date(of)?({stem})"
            time = f"({stem})(time|tm)|time(of)?({stem})"
            tiers += [(whole, NOTHING), (day, time)]
        return tiers

    @property
    def times(self) -> list[str]:
        return [time for _, time in self.tiers()]


MOMENTS = {
    "start": Moment(
        [
            f"{APPT}(start)?|pcevent|pcstart|beg",
            "starts?|(scheduled|slot)start|slot",
            "visit|clinic|contact",
            "",
        ],
        also=f"({APPT}|scheduled|slot)start",
    ),
    "booked_at": Moment(
        [f"({APPT})?(booked|booking)|{APPT}(made|schedule)", f"({APPT})?(created|creation)"],
        also="secdatetentry",
    ),
    "changed_at": Moment(["changed", f"({APPT})?{CANCEL}"]),
    "confirmed_at": Moment(["confirmed|confirmation"]),
    # Not Open Dental's DateTimeArrived, which is filled in whether or not the patient came.
    "arrived_at": Moment(["arrived"]),
    "updated_at": Moment(
        ["(last)?(updated|modified)|lastupdate|updt"], also="last(updated|modified)|datetstamp"
    ),
    "portal_login_at": Moment(["(last)?portallogin"]),
    "bounced_at": Moment(["bounced"]),
    "occurred_at": Moment(["occurred|event", ""]),
}
