"""The tables with anything about a patient, in the order in which an export shows them."""

from django.utils.translation import gettext_lazy as _

from privacy.inventory.classes import Table

VISITS = "visit_months"
KNOWN = "known_from known_until"
DETAILS = "birth_date postcode household_id"
CIRCUMSTANCES = (
    "language interpreter insurance deprivation usual_provider admitted deceased do_not_contact"
)
BOOKING = (
    "day start booked_on booked_at booked_via duration_minutes walk_in age first_visit video "
    "copay distance_km"
)

PATIENT_TABLES = [
    Table(
        "scheduling.Patient",
        _("Patient records"),
        VISITS,
        identifying=f"{DETAILS} external_id record_number given_name family_name phone other_phone "
        "carer_name carer_phone email",
        audit_only="sex ethnicity",
        operational=f"{CIRCUMSTANCES} has_own_id preferred_channel sms_consent email_consent "
        "portal_login_at bounced_at as_of stopped_at stored_at",
    ),
    Table(
        "scheduling.PatientRevision",
        _("Patients' details over time"),
        VISITS,
        identifying=DETAILS,
        audit_only="sex ethnicity",
        operational=f"{KNOWN} {CIRCUMSTANCES}",
    ),
    Table("scheduling.SearchKey", _("Words that find a patient"), VISITS, identifying="key"),
    Table(
        "scheduling.PatientMerge",
        _("Merges of records"),
        VISITS,
        operational=f"{KNOWN} merged_by undone_by",
    ),
    Table(
        "scheduling.OptOut",
        _("Wishes not to be called"),
        "wish",
        operational=f"{KNOWN} taken_by lifted_by",
    ),
    Table(
        "scheduling.Appointment",
        _("Appointments"),
        VISITS,
        identifying="external_id rescheduled_from",
        free_text="extras",
        operational=f"{BOOKING} is_current status confirmed_at updated_at as_of known_from "
        "stored_at",
    ),
    Table(
        "scheduling.AppointmentRevision",
        _("Appointments before a correction"),
        VISITS,
        identifying="rescheduled_from",
        free_text="extras",
        operational=f"{KNOWN} {BOOKING}",
    ),
    Table(
        "scheduling.Outcome",
        _("Outcomes"),
        VISITS,
        operational=f"{KNOWN} status changed_on changed_at changed_by arrived_at",
    ),
    Table(
        "scheduling.Disappearance",
        _("Bookings that vanished from a file"),
        VISITS,
        operational=f"{KNOWN} vouched_by",
    ),
    Table("scheduling.DiaryChange", _("Changes not yet acted on"), "minutes"),
    Table(
        "scheduling.EngagementEvent",
        _("Engagement events"),
        VISITS,
        operational="kind occurred_at known_from stored_at",
    ),
    Table(
        "risk.Score",
        _("Risk scores"),
        "scores",
        operational="scored_at is_replay risk late_cancellation_risk drift baseline "
        "baseline_visits features stored_at",
    ),
    Table(
        "interventions.Decision",
        _("What each night decided"),
        "scores",
        operational="queue reason benefit benefit_rank",
    ),
    Table(
        "interventions.WorkItem",
        _("Places on call lists"),
        VISITS,
        operational="queue state claimed_until attempts retry_at",
    ),
    Table(
        "interventions.ListChange",
        _("Changes that staff made to a list"),
        VISITS,
        free_text="reason",
        operational="kind made_at replaced_at",
    ),
    Table(
        "interventions.Intervention",
        _("Calls"),
        VISITS,
        identifying="phone",
        free_text="note",
        operational="key is_inbound result call_back_at started_at made_at undone_at",
    ),
    Table("interventions.Intervention_clinics", _("Clinics that a call was about"), VISITS),
    Table("interventions.Answer", _("Answers in a call"), VISITS, operational="kind"),
    Table("interventions.Barrier", _("Barriers to attending"), VISITS, operational="kind help"),
    Table(
        "interventions.OwnAnswer",
        _("Answers by link or text"),
        VISITS,
        operational="kind via made_at",
    ),
    Table(
        "interventions.FollowUp",
        _("Follow-ups"),
        VISITS,
        free_text="details",
        operational="asked_at via kind new_slot_id new_start new_provider closed_as closed_at",
    ),
    Table(
        "interventions.Message",
        _("Texts and e-mails sent"),
        "messages",
        identifying="address subject text provider_id",
        concealed="token",
        operational="kind key state reason created_at due_at expires_at medium sent_at "
        "address_is_dead",
    ),
    Table(
        "interventions.MessageVisit",
        _("Visits that a message was about"),
        "messages",
        operational="once_as",
    ),
    Table(
        "interventions.Reply",
        _("Texts received"),
        "messages",
        identifying="address provider_id",
        free_text="text",
        operational="received_at result read_at",
    ),
    Table(
        "interventions.Silence",
        _("Addresses that want no messages"),
        "silences",
        identifying="address",
        operational="cause since lifted_at",
    ),
    Table(
        "interventions.PatientLink",
        _("Links to a patient's own page"),
        "links",
        concealed="digest",
        operational="expires_at",
    ),
    Table("interventions.PatientLink_visits", _("Visits that a link opens"), "links"),
    Table(
        "interventions.WaitlistEntry",
        _("Waitlist entries"),
        VISITS,
        free_text="note",
        operational="duration_minutes priority waiting_since weekdays earliest_time latest_time "
        "first_day last_day notice_hours state added_at stored_at",
    ),
    Table("interventions.FreedSlot", _("Times given up"), VISITS, operational="state"),
    Table(
        "interventions.Offer",
        _("Times offered"),
        VISITS,
        operational="state by_call made_at expires_at",
    ),
    Table(
        "interventions.Participant",
        _("Places in a pilot"),
        "pilot_months",
        concealed="place",
        operational="arm randomised_at stratum",
    ),
    Table(
        "interventions.Enrolment",
        _("Visits in a pilot"),
        "pilot_months",
        operational="is_first by_model by_rule",
    ),
    Table(
        "interventions.WebhookDelivery",
        _("News sent to a scheduling system"),
        "webhooks",
        identifying="body",
        operational="key event given_in is_withdrawn created_at state due_at tries "
        "tries_before_resend",
    ),
    Table(
        "interventions.WebhookAttempt",
        _("Attempts to send that news"),
        "webhooks",
        operational="made_at milliseconds status problem",
    ),
    Table(
        "scheduling.Rejection",
        _("Rejected and held rows"),
        "rejection_days",
        identifying="row cause external_id digest",
        operational="line is_held state unknown_status written_at overtaken_at settled_at "
        "settled_by",
    ),
    Table(
        "scheduling.ReceivedMessage",
        _("Digests of HL7 messages"),
        "rejection_days",
        identifying="digest",
        operational="received_at",
    ),
    Table(
        "scheduling.Footprint",
        _("What an import overwrote"),
        "undo",
        identifying="before",
        operational="table action ids made_at",
    ),
    Table(
        "scheduling.Upload",
        _("Files in the import wizard"),
        "uploads",
        identifying="file_name headers sample statuses dry_run",
        operational="sent_by changed_at is_history mapping profile_name sheets",
    ),
    Table("scheduling.UploadPiece", _("Those files' contents"), "uploads", identifying="content"),
    Table(
        "scheduling.FolderFile",
        _("Files in watched folders"),
        "file_days",
        free_text="name error",
        operational="written_at size state attempts finished_at is_moved",
    ),
    Table("scheduling.AuditedPatient", _("Whom each audit entry was about"), "audit_months"),
    Table(
        "scheduling.AuditEntry",
        _("Audit log"),
        "audit_months",
        operational="at actor action what subject changes patient_count purged_up_to",
    ),
    Table(
        "sessions.Session",
        _("Staff's sessions, with their last search"),
        "sessions",
        free_text="session_data",
        operational="expire_date",
    ),
    Table(
        "scheduling.Tombstone",
        _("Digests of ids that have gone"),
        "tombstones",
        concealed="digest",
        operational="erasure",
    ),
]
