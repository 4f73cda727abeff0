from scheduling.models.api_keys import ApiKey
from scheduling.models.appointments import Appointment, AppointmentRevision, Outcome
from scheduling.models.audit import AuditEntry
from scheduling.models.batches import Batch, Footprint
from scheduling.models.changes import DiaryChange
from scheduling.models.clinics import Clinic, ClinicCode, Closure, Provider, Specialty, VisitType
from scheduling.models.disappearances import Disappearance
from scheduling.models.engagement import EngagementEvent
from scheduling.models.folders import FolderFile, WatchedFolder
from scheduling.models.jobs import Job
from scheduling.models.open_slots import OpenSlot
from scheduling.models.patients import OptOut, Patient, PatientMerge, PatientRevision, SearchKey
from scheduling.models.profiles import ImportProfile
from scheduling.models.rejections import HeldRow, Rejection
from scheduling.models.sources import ReceivedMessage, Source
from scheduling.models.tombstones import DiaryStart, Tombstone
from scheduling.models.uploads import Upload

__all__ = [
    "ApiKey",
    "Appointment",
    "AppointmentRevision",
    "AuditEntry",
    "Batch",
    "Clinic",
    "ClinicCode",
    "Closure",
    "DiaryChange",
    "DiaryStart",
    "Disappearance",
    "EngagementEvent",
    "FolderFile",
    "Footprint",
    "HeldRow",
    "ImportProfile",
    "Job",
    "OpenSlot",
    "OptOut",
    "Outcome",
    "Patient",
    "PatientMerge",
    "PatientRevision",
    "Provider",
    "ReceivedMessage",
    "Rejection",
    "SearchKey",
    "Source",
    "Specialty",
    "Tombstone",
    "Upload",
    "VisitType",
    "WatchedFolder",
]
