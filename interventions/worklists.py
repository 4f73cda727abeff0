"""A run's list as staff see it now."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.db.models import QuerySet
from django.utils import timezone

from interventions.eligibility import with_exclusion
from interventions.models import Decision, Intervention, Run, WorkItem
from interventions.queues import Queue, Reason

State = WorkItem.State


@dataclass(frozen=True)
class Entry:
    """A work item with the visits that it covers, soonest first."""

    item: WorkItem
    queue: str
    decisions: list[Decision]
    exclusions: dict[int, str | None]

    @cached_property
    def to_call_about(self) -> list[Decision]:
        return [each for each in self.decisions if not self.exclusions[each.appointment_id]]

    @cached_property
    def lead(self) -> Decision:
        """The visit that put the patient on the list."""
        return max(self.to_call_about or self.decisions, key=self._priority)

    @property
    def priority(self) -> float:
        return self._priority(self.lead)

    @property
    def why_not_callable(self) -> str | None:
        if self.to_call_about:
            return None
        return str(Reason(self.exclusions[self.lead.appointment_id] or "").label)

    @property
    def is_shown(self) -> bool:
        """Work already done stays in view, unless the patient has died."""
        was_worked = self.item.state == State.DONE
        return bool(self.to_call_about) or (
            was_worked and Reason.DECEASED not in self.exclusions.values()
        )

    @property
    def may_be_rung(self) -> bool:
        """Also after the call, to ring back with a new time."""
        stopped = {Reason.DECEASED, Reason.OPTED_OUT} & set(self.exclusions.values())
        return not stopped and self.item.state != State.REPLAY

    @property
    def is_no_longer_booked(self) -> bool:
        return set(self.exclusions.values()) == {Reason.NOT_BOOKED}

    @property
    def is_ready(self) -> bool:
        item = self.item
        waits = item.state in (State.OPEN, State.CLAIMED) and not item.caller
        return waits and bool(self.to_call_about) and not item.is_resting

    @property
    def last_call(self) -> Intervention | None:
        calls = list(self.item.interventions.all())
        return calls[-1] if calls else None

    def _priority(self, decision: Decision) -> float:
        return decision.score.deviation if self.queue == Queue.INVESTIGATE else decision.score.risk


def entries_of(run: Run) -> list[Entry]:
    """Highest priority first. A visit that stopped being eligible has already left."""
    entries = _entries(run, run.decisions.exclude(item=None))
    return sorted((e for e in entries if e.is_shown), key=lambda e: (-e.priority, e.item.pk))


def entry_for(item: WorkItem) -> Entry:
    return _entries(item.run, item.decisions.filter(run=item.run))[0]


def _entries(run: Run, decisions: QuerySet[Decision]) -> list[Entry]:
    by_item: dict[int | None, list[Decision]] = defaultdict(list)
    for decision in decisions.select_related(
        "score", "appointment__clinic", "appointment__provider", "appointment__visit_type"
    ).order_by("appointment__day", "appointment__start", "pk"):
        by_item[decision.item_id].append(decision)
    visits = [decision.appointment_id for some in by_item.values() for decision in some]
    checked = with_exclusion(visits, run.team, _judged_at(run)).values_list(
        "pk", "person", "exclusion"
    )
    people = {visit: (person, exclusion) for visit, person, exclusion in checked}
    items = WorkItem.objects.filter(pk__in=list(by_item)).select_related("patient", "claimed_by")

    def entry(item: WorkItem) -> Entry:
        # The source may since have given a visit to another patient.
        ours = item.patient.survivor_id or item.patient_id
        exclusions = {
            visit: exclusion if person == ours else Reason.NOT_BOOKED
            for visit in (decision.appointment_id for decision in by_item[item.pk])
            for person, exclusion in [people[visit]]
        }
        return Entry(item, by_item[item.pk][0].queue, by_item[item.pk], exclusions)

    return [entry(item) for item in items.prefetch_related("interventions__answers")]


def _judged_at(run: Run) -> datetime:
    return run.moment if run.is_replay and run.moment else timezone.now()
