"""Where the night can send an appointment, and the reasons it can give."""

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _


class Queue(TextChoices):
    OUTREACH = "outreach", _("Outreach")
    INVESTIGATE = "investigate", _("Investigate")
    STANDARD = "standard", _("Standard")


CALL_QUEUES = [Queue.OUTREACH, Queue.INVESTIGATE]


class Reason(TextChoices):
    UNUSUAL = "unusual", _("Unusual for this patient")
    AT_RISK = "at_risk", _("Risk is at or above the threshold")
    PILOT = "pilot", _("A pilot chose this visit for a call")
    SAME_CALL = "same_call", _("The patient is being called already")

    LOW_RISK = "low_risk", _("Risk is below the threshold")
    OVER_CAPACITY = "over_capacity", _("The list was full")
    DISPLACED = "displaced", _("A patient who ranked higher took the place")
    SHADOW = "shadow", _("The team is in shadow mode")
    CONTROL = "control", _("A pilot gives this patient the usual reminder alone")

    DECEASED = "deceased", _("The patient has died")
    OPTED_OUT = "opted_out", _("The patient must not be contacted")
    TEST = "test", _("This came from a test message")
    NOT_BOOKED = "not_booked", _("The visit is no longer booked")
    STATUS_HELD = "status_held", _("The visit's latest status is unknown and held for review")
    VANISHED = "vanished", _("The visit has vanished from the source's file")
    PAST = "past", _("The visit's time has passed")
    OTHER_TEAM = "other_team", _("The visit is now another team's")
    CONFIRMED = "confirmed", _("The patient has confirmed")
    CHANGE_REQUESTED = "change_requested", _("The patient has asked to cancel or move")
    VISIT_TYPE = "visit_type", _("This visit type is excluded")
    PROVIDER = "provider", _("This provider's visits are excluded")
    VIDEO = "video", _("Video and phone visits are excluded")
    ADMITTED = "admitted", _("The patient is in hospital")
    REMOVED = "removed", _("Staff took the visit off the list")
    JUST_BOOKED = "just_booked", _("The visit was only just booked")
    JUST_REACHED = "just_reached", _("The patient was only just reached")
    WRONG_NUMBER = "wrong_number", _("Every phone number on record is wrong")
    TRIED = "tried", _("Calling about this visit is finished")
