from interventions.models.benefit import BenefitModel
from interventions.models.calls import Answer, Barrier, Intervention
from interventions.models.channels import Channel, Silence
from interventions.models.defaults import Defaults
from interventions.models.follow_ups import FollowUp
from interventions.models.list_changes import ListChange
from interventions.models.lists import Decision, Run, WorkItem
from interventions.models.looks import InterimLook
from interventions.models.messages import Message, MessageTemplate, MessageVisit
from interventions.models.pages import (
    CutOffEstimate,
    Dashboard,
    DaySheet,
    DiaryWhatIf,
    ExpectedAttendance,
    GettingStarted,
    MonthlyReport,
    PatientSearch,
    Rebooking,
)
from interventions.models.pilots import Enrolment, Participant, Pilot, Round
from interventions.models.planning import StoredTrackRecord
from interventions.models.replies import Reply
from interventions.models.self_service import OwnAnswer, PatientLink
from interventions.models.tallies import Tally, Watermark
from interventions.models.teams import ClinicRules, ReminderRules, Team
from interventions.models.waitlist import FreedSlot, Offer, WaitlistEntry
from interventions.models.webhooks import WebhookAttempt, WebhookDelivery, WebhookEndpoint

__all__ = [
    "Answer",
    "Barrier",
    "BenefitModel",
    "Channel",
    "ClinicRules",
    "CutOffEstimate",
    "Dashboard",
    "DaySheet",
    "Decision",
    "Defaults",
    "DiaryWhatIf",
    "Enrolment",
    "ExpectedAttendance",
    "FollowUp",
    "FreedSlot",
    "GettingStarted",
    "InterimLook",
    "Intervention",
    "ListChange",
    "Message",
    "MessageTemplate",
    "MessageVisit",
    "MonthlyReport",
    "Offer",
    "OwnAnswer",
    "Participant",
    "PatientLink",
    "PatientSearch",
    "Pilot",
    "Rebooking",
    "ReminderRules",
    "Reply",
    "Round",
    "Run",
    "Silence",
    "StoredTrackRecord",
    "Tally",
    "Team",
    "WaitlistEntry",
    "Watermark",
    "WebhookAttempt",
    "WebhookDelivery",
    "WebhookEndpoint",
    "WorkItem",
]
