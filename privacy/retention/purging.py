"""Deletes what has outlived its period, in transactions short enough for callers to work on."""

import math
import time
from collections.abc import Callable, Iterator
from importlib import import_module

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from privacy.models import Purge, Retention
from privacy.retention.periods import first_day_kept
from privacy.retention.rules import RULE_NAMED, RULES, Rule
from scheduling import audit
from scheduling.bulk import Among
from scheduling.ingest import wait_for_open_chunks
from scheduling.models import DiaryStart

BATCH_ROWS = 2000
# SQLite has no queue for its write lock. Those who wait look for it ten times a second.
REST_SECONDS = 0.12


@transaction.atomic
def set_periods(periods: Retention, *, by: str) -> None:
    periods.full_clean(validate_unique=False)
    before = Retention.current()
    pairs = {
        field.name: (getattr(before, field.name), getattr(periods, field.name))
        for field in Retention._meta.fields
    }
    if changes := {
        name: (old or "kept", new or "kept") for name, (old, new) in pairs.items() if old != new
    }:
        Retention.objects.update_or_create({name: new for name, (_, new) in pairs.items()}, pk=1)
        DiaryStart.move_to(first_day_kept(periods))
        audit.record(audit.Action.CHANGED, "Retention", by=by, subject=periods, changes=changes)


def count_due(periods: Retention) -> dict[str, int]:
    """What a purge would take now. The periods need not have been saved."""
    return {rule.name: rule.find(periods).count() if rule.applies(periods) else 0 for rule in RULES}


def purge_is_due() -> bool:
    today = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    return not Purge.objects.filter(finished_at__gte=today).exists()


def purge(
    *, by: str, seconds: float = math.inf, on_progress: Callable[[int], None] | None = None
) -> Purge:
    """Takes up an unfinished purge, or begins one. It is unfinished still if time runs out."""
    deadline, record = time.monotonic() + seconds, _take_up(by)
    for rule in RULES:
        for ids in _batches(rule):
            _take(rule, ids, record)
            if on_progress:
                on_progress(len(ids))
            if len(ids) == BATCH_ROWS:
                if time.monotonic() > deadline:
                    return Purge.objects.get(pk=record.pk)
                time.sleep(REST_SECONDS)
    # A session can hold what its user last searched for.
    import_module(settings.SESSION_ENGINE).SessionStore.clear_expired()
    return _finish(record)


@transaction.atomic
def _take_up(by: str) -> Purge:
    wait_for_open_chunks()
    DiaryStart.move_to(first_day_kept(Retention.current()))
    return Purge.objects.filter(finished_at=None).first() or Purge.objects.create(started_by=by)


def _batches(rule: Rule) -> Iterator[list[int]]:
    last = 0
    while rule.applies(periods := Retention.current()):
        due = rule.find(periods).filter(pk__gt=last).order_by("pk")
        if ids := list(due.values_list("pk", flat=True)[:BATCH_ROWS]):
            yield ids
        if len(ids) < BATCH_ROWS:
            return
        last = ids[-1]


@transaction.atomic
def _take(rule: Rule, ids: list[int], record: Purge) -> None:
    # Asked again once no import or other purge can write: a patient may just have booked.
    wait_for_open_chunks()
    if rule.applies(periods := Retention.current()):
        # A month may have ended since the purge began.
        DiaryStart.move_to(first_day_kept(periods))
        taken = rule.take(rule.find(periods).filter(Among("pk", ids)))
        record.refresh_from_db()
        record.counts[rule.name] = record.counts.get(rule.name, 0) + taken
        record.save(update_fields=["counts"])


@transaction.atomic
def _finish(record: Purge) -> Purge:
    left = RULE_NAMED["files"].find(Retention.current()).count()
    unfinished = Purge.objects.filter(pk=record.pk, finished_at=None)
    is_ours = unfinished.update(finished_at=timezone.now(), files_left=left)
    record.refresh_from_db()
    if is_ours and (changes := {name: (n, "") for name, n in record.counts.items() if n}):
        audit.record(
            audit.Action.DELETED, "Purge", by=record.started_by, subject=record, changes=changes
        )
    return record
