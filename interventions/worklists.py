"""A run's list as staff see it now."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.db.models import Prefetch, Q, QuerySet
from django.utils import timezone

from interventions.eligibility import exclusions
from interventions.models import Decision, Intervention, ListChange, Run, WorkItem
from interventions.queues import Queue, Reason
from risk.models import Score
from scheduling.models import Appointment

State = WorkItem.State
WITH_VISIT = [f"appointment__{name}" for name in ("clinic", "provider", "visit_type")]


@dataclass
class ListedVisit:
    """Listed by the night's `decision`, by an `addition` that staff made, or by both."""

    appointment: Appointment
    decision: Decision | None = None
    addition: ListChange | None = None
    exclusion: str | None = None

    @property
    def score(self) -> Score | None:
        return self.decision.score if self.decision else None


@dataclass(frozen=True)
class Entry:
    """A work item with the visits that it covers, soonest first."""

    item: WorkItem
    visits: list[ListedVisit]

    @cached_property
    def queue(self) -> str:
        # An item's own queue is that of its latest run, which this may not be.
        return next((v.decision.queue for v in self.visits if v.decision), self.item.queue)

    @cached_property
    def to_call_about(self) -> list[ListedVisit]:
        return [visit for visit in self.visits if not visit.exclusion]

    @cached_property
    def lead(self) -> ListedVisit:
        """The visit that put the patient on the list."""
        return max(self.to_call_about or self.visits, key=self._priority)

    @property
    def priority(self) -> tuple[bool, bool, float]:
        return self.is_owed_a_call and self.is_ready, *self._priority(self.lead)

    @property
    def why_not_callable(self) -> str | None:
        return None if self.to_call_about else str(Reason(self.lead.exclusion or "").label)

    @property
    def is_done(self) -> bool:
        return self.item.state == State.DONE

    @property
    def is_shown(self) -> bool:
        """Work already done stays in view, unless the patient has died."""
        if self.item.state == State.REMOVED:
            return False
        return bool(self.to_call_about) or (self.is_done and not self.has_died)

    @property
    def has_died(self) -> bool:
        return any(visit.exclusion == Reason.DECEASED for visit in self.visits)

    @property
    def is_no_longer_booked(self) -> bool:
        return all(visit.exclusion == Reason.NOT_BOOKED for visit in self.visits)

    @property
    def is_waiting(self) -> bool:
        is_free = self.item.state in (State.OPEN, State.CLAIMED) and not self.item.caller
        return is_free and bool(self.to_call_about)

    @property
    def is_ready(self) -> bool:
        return self.is_waiting and not self.item.is_resting

    @property
    def last_call(self) -> Intervention | None:
        calls = list(self.item.interventions.all())
        return calls[-1] if calls else None

    @property
    def is_owed_a_call(self) -> bool:
        return bool(self.last_call and self.last_call.call_back_at)

    def _priority(self, visit: ListedVisit) -> tuple[bool, float]:
        if not (decision := visit.decision):
            return True, 0
        by_deviation = self.queue == Queue.INVESTIGATE
        rank = decision.score.deviation if by_deviation else decision.outreach_rank
        return bool(visit.addition), rank


def entries_of(run: Run, among: QuerySet[WorkItem] | None = None) -> list[Entry]:
    """Highest priority first. A visit that stopped being eligible has already left."""
    return [entry for entry in _ranked(run, among) if entry.is_shown]


def everyone_listed_by(run: Run, among: QuerySet[WorkItem]) -> list[Entry]:
    """For looking back at a list whose day is over."""
    return [entry for entry in _ranked(run, among) if not entry.has_died]


def entry_for(item: WorkItem) -> Entry:
    return _entries(item.run, WorkItem.objects.filter(pk=item.pk))[0]


def visits_of(item: WorkItem) -> list[ListedVisit]:
    """Without asking which may still be called about, which is most of an entry's cost."""
    return _listed_visits(item.run, [item])[item.pk]


def _ranked(run: Run, among: QuerySet[WorkItem] | None) -> list[Entry]:
    ids = {*run.decisions.exclude(item=None).values_list("item", flat=True)}
    ids.update(run.items.values_list("pk", flat=True))
    items = (WorkItem.objects.all() if among is None else among).filter(pk__in=ids)
    entries = [entry for entry in _entries(run, items) if entry.visits]
    return sorted(entries, key=lambda entry: (entry.priority, -entry.item.pk), reverse=True)


def _entries(run: Run, wanted: QuerySet[WorkItem]) -> list[Entry]:
    calls = Intervention.objects.standing().prefetch_related("answers")
    items = list(
        wanted.select_related("patient", "claimed_by").prefetch_related(
            Prefetch("interventions", calls)
        )
    )
    visits = _listed_visits(run, items)
    ids = [visit.appointment.pk for some in visits.values() for visit in some]
    checked = exclusions(ids, run.team, _judged_at(run))
    people = {visit: (person, exclusion) for person, exclusion, visit in checked.rows()}
    for item in items:
        for visit in visits[item.pk]:
            person, exclusion = people[visit.appointment.pk]
            # The source may since have given a visit to another patient.
            is_theirs = person == item.patient.person_id
            visit.exclusion = exclusion if is_theirs else Reason.NOT_BOOKED
    return [Entry(item, visits[item.pk]) for item in items]


def _listed_visits(run: Run, items: Sequence[WorkItem]) -> dict[int, list[ListedVisit]]:
    # An item that is owed a call back can outlast the window, and then keeps its last visits.
    decisions = Decision.objects.filter(Q(run=run) | Q(item__run=run), item__in=items)
    by_item: dict[int | None, dict[int, ListedVisit]] = defaultdict(dict)
    last_run: dict[int | None, int] = {}
    for each in decisions.select_related("score", *WITH_VISIT).order_by("-run"):
        if last_run.setdefault(each.item_id, each.run_id) == each.run_id:
            by_item[each.item_id][each.appointment_id] = ListedVisit(each.appointment, each)

    additions = ListChange.objects.filter(item__in=items, kind=ListChange.Kind.ADDED)
    for addition in additions.select_related("made_by", *WITH_VISIT):
        unscored = ListedVisit(addition.appointment)
        by_item[addition.item_id].setdefault(addition.appointment_id, unscored).addition = addition
    return {
        item.pk: sorted(by_item[item.pk].values(), key=lambda visit: visit.appointment.order)
        for item in items
    }


def _judged_at(run: Run) -> datetime:
    return run.moment if run.is_replay and run.moment else timezone.now()
