"""A start for a hazard log: what could harm a patient, what guards against it, and what is left."""

from typing import Any

from django.utils.translation import gettext_lazy as _

HAZARDS = [
    (
        _("A score is used against a patient"),
        _(
            "Showup can't change the scheduling system's diary. The waitlist goes by priority and "
            "time waited. Reading a named patient's score is audited."
        ),
        _("Staff, or a system whose key reads scores, could still misuse one."),
    ),
    (
        _("A patient who has died or opted out is contacted"),
        _(
            "One rule is checked when a list is made, shown or exported, when a call starts and "
            "when a message goes. A death or refusal is believed even from a rejected row."
        ),
        _("Showup knows only what the source has sent. A printed list is not checked again."),
    ),
    (
        _("A cancellation or move never reaches the diary"),
        _(
            "It stays a follow-up until the source agrees, is marked overdue after a day, and "
            "comes back if a later feed shows the booking unchanged."
        ),
        _("Someone must work the follow-ups."),
    ),
    (
        _("Lists rest on a late or wrong feed"),
        _(
            "Nothing is cancelled by absence, and an unknown status is held for review. A list "
            "says how old its data is, monitoring raises alerts, and an import can be undone."
        ),
        _("A feed that is wrong but plausible is believed."),
    ),
    (
        _("The model decays, or serves one group badly"),
        _(
            "A new model takes over only after checks on later visits, overall and by group. "
            "Monitoring compares live risks with outcomes, and a model can be rolled back."
        ),
        _("A group that is small, or that the source does not record, is not audited."),
    ),
    (
        _("A patient who needs help is on no list"),
        _("Usual reminders do not depend on a score. Staff can add anyone who may be called."),
        _("Many missed visits had a low score. A low score is no assurance."),
    ),
    (
        _("A message or voicemail tells someone else about a patient's care"),
        _(
            "A sensitive clinic's messages are neutral, and a voicemail script can't name the "
            "clinic. A number that a caller marks as wrong is not used again."
        ),
        _("A clinic is sensitive only once it is marked so. A wrong number is used until found."),
    ),
    (
        _("A reply from a shared phone is applied to the wrong patient"),
        _("A reply that could be from several patients changes nothing, and goes to staff."),
        _("Anyone who holds the phone can answer, or open the link."),
    ),
    (
        _("Staff see patients whom they should not"),
        _("Roles and clinics limit every page. Views are logged, and the log is append-only."),
        _("Whoever owns the database can read it all, and can remove the log's protection."),
    ),
    (
        _("A pilot withholds a call that would have helped"),
        _("A pilot starts only with a recorded approval, and can be stopped. Reminders go on."),
        _("Showup records the approval, and can't check it."),
    ),
    (
        _("An erased patient comes back"),
        _("Rows under their ids are skipped, and no undo restores them."),
        _(
            "A new id, a restored backup or a lost secret key lets them back. New files hold them "
            "for as long as the source sends them."
        ),
    ),
]


def hazards() -> list[dict[str, Any]]:
    return [dict(zip(("hazard", "controls", "remains"), each, strict=True)) for each in HAZARDS]
