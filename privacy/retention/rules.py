"""What a purge takes, in the order in which it takes it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from interventions.models import (
    Decision,
    Enrolment,
    FollowUp,
    Intervention,
    ListChange,
    Participant,
    WaitlistEntry,
)
from privacy import files
from privacy.models import Retention
from privacy.removal import among, remove, with_dependants
from privacy.retention import diary
from privacy.retention.periods import days_ago, kept_pilots, months_ago
from privacy.tallies import drop_tallies_of
from risk.models import Score
from scheduling import audit, tombstones
from scheduling.ingest.footprints import UNDO_WITHIN
from scheduling.models import (
    AuditEntry,
    FolderFile,
    Footprint,
    Patient,
    ReceivedMessage,
    Rejection,
)

ACTOR = "retention"
# A change to a list must have a reason. It is stored, so it is not translated.
NO_REASON = "(purged)"


def _delete(due: QuerySet) -> int:
    rows = with_dependants(due)
    drop_tallies_of(rows)
    leaving = among(Patient, rows).filter(has_own_id=True)
    tombstones.bury("patient", leaving.values_list("source", "external_id"))
    remove(rows)
    return len(rows.get(due.model, ()))


@dataclass(frozen=True)
class Rule:
    name: str
    title: Any
    # The field of `Retention` that sets it. Nothing is due while that is blank.
    period: str | None
    find: Callable[[Retention], QuerySet]
    # Returns how many went.
    take: Callable[[QuerySet], int] = _delete

    def applies(self, periods: Retention) -> bool:
        return not self.period or bool(getattr(periods, self.period))


def _participants(periods: Retention) -> QuerySet[Participant]:
    return Participant.objects.exclude(pilot__in=kept_pilots(periods).order_by())


def _scores(periods: Retention) -> QuerySet[Score]:
    """The reports read every decision about a visit that was ever listed.

    A replay is scored as of its day, which may be years before anyone asked for it.
    """
    before = months_ago(periods.score_months)
    listed = Decision.objects.filter(appointment=OuterRef("appointment"), item__isnull=False)
    added = ListChange.objects.filter(appointment=OuterRef("appointment"))
    enrolled = Enrolment.objects.filter(appointment=OuterRef("appointment"))
    return Score.objects.filter(
        *(~Exists(rows) for rows in (listed, added, enrolled)),
        scored_at__lt=before,
        stored_at__lt=before,
    )


def _call_notes(periods: Retention) -> QuerySet[Intervention]:
    unfinished = FollowUp.objects.open().filter(intervention=OuterRef("pk"))
    old = Intervention.objects.filter(made_at__lt=months_ago(periods.note_months))
    return old.filter(~Exists(unfinished)).exclude(note="")


def _follow_up_details(periods: Retention) -> QuerySet[FollowUp]:
    old = FollowUp.objects.filter(asked_at__lt=months_ago(periods.note_months))
    return old.exclude(pk__in=FollowUp.objects.open()).exclude(details="")


def _waitlist_notes(periods: Retention) -> QuerySet[WaitlistEntry]:
    old = WaitlistEntry.objects.filter(stored_at__lt=months_ago(periods.note_months))
    return old.exclude(state=WaitlistEntry.State.WAITING).exclude(note="")


def _list_reasons(periods: Retention) -> QuerySet[ListChange]:
    old = ListChange.objects.filter(made_at__lt=months_ago(periods.note_months))
    return old.exclude(reason=NO_REASON)


def _blank(due: QuerySet, **blanks: str) -> int:
    # The base manager leaves the row's stamp alone, from which its own period runs.
    rows: QuerySet = due.model._base_manager.filter(pk__in=due)
    return rows.update(**blanks)


def _rejections(periods: Retention) -> QuerySet[Rejection]:
    before = days_ago(periods.rejection_days)
    return Rejection.objects.filter(
        Q(is_held=False) | Q(settled_at__lt=before), batch__started_at__lt=before
    )


def _receipts(periods: Retention) -> QuerySet[ReceivedMessage]:
    return ReceivedMessage.objects.filter(received_at__lt=days_ago(periods.rejection_days))


def _files(periods: Retention) -> QuerySet[FolderFile]:
    return files.put_aside().filter(finished_at__lt=days_ago(periods.file_days))


def _delete_files(due: QuerySet[FolderFile]) -> int:
    """A file that can't be deleted keeps its record, and is tried again by the next purge."""
    left = files.delete_files(due)
    return due.exclude(pk__in=[file.pk for file in left]).delete()[0]


def _footprints(periods: Retention) -> QuerySet[Footprint]:
    """Ingest sweeps these too, but only for as long as imports keep coming."""
    return Footprint.objects.filter(made_at__lt=days_ago(UNDO_WITHIN.days + 1))


def _audit_entries(periods: Retention) -> QuerySet[AuditEntry]:
    return AuditEntry.objects.filter(at__lt=months_ago(periods.audit_months))


def _delete_audit_entries(due: QuerySet[AuditEntry]) -> int:
    last = due.aggregate(last=Max("at"))["last"]
    return audit.purge(last + timedelta(microseconds=1), by=ACTOR) if last else 0


VISITS, NOTES = "visit_months", "note_months"
RULES = [
    Rule("participants", _("Pilots' participants"), "pilot_months", _participants),
    Rule("visits", _("Visits, with their outcomes and scores"), VISITS, diary.visits),
    Rule("list_places", _("Places on call lists, with their calls"), VISITS, diary.list_places),
    Rule("calls", _("Calls from no list"), VISITS, diary.unlisted_calls),
    Rule("follow_ups", _("Follow-ups about no visit"), VISITS, diary.follow_ups),
    Rule("events", _("Engagement events about no visit"), VISITS, diary.events),
    Rule("waitlist_entries", _("Finished waitlist entries"), VISITS, diary.waitlist_entries),
    Rule("patients", _("Patients"), VISITS, diary.patients),
    Rule("scores", _("Scores that led to no call"), "score_months", _scores),
    Rule("call_notes", _("Notes on calls"), NOTES, _call_notes, partial(_blank, note="")),
    Rule(
        "follow_up_details",
        *(_("Details of follow-ups"), NOTES, _follow_up_details, partial(_blank, details="")),
    ),
    Rule("waitlist_notes", _("Waitlist notes"), NOTES, _waitlist_notes, partial(_blank, note="")),
    Rule(
        "list_reasons",
        *(_("Reasons for changing a list"), NOTES, _list_reasons),
        partial(_blank, reason=NO_REASON),
    ),
    Rule("rejected_rows", _("Rejected rows"), "rejection_days", _rejections),
    Rule("hl7_digests", _("Digests of HL7 messages"), "rejection_days", _receipts),
    Rule("files", _("Files in watched folders"), "file_days", _files, _delete_files),
    Rule("undo_steps", _("Steps kept for undoing an import"), None, _footprints),
    Rule(
        "audit_entries", _("Audit entries"), "audit_months", _audit_entries, _delete_audit_entries
    ),
]
RULE_NAMED = {rule.name: rule for rule in RULES}


def titled(counts: dict[str, int]) -> list[tuple[Any, int]]:
    return [(rule.title, counts[rule.name]) for rule in RULES if counts.get(rule.name)]
