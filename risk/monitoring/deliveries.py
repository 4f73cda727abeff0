"""Whether anything that was sent is stuck, or waits for a person."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db.models import Count, Q

from risk.monitoring.feeds import working_days_of
from risk.monitoring.findings import Finding
from scheduling.clock import local_date
from scheduling.folders.collecting import watched
from scheduling.folders.looking import CannotWatch, files_in
from scheduling.models import Batch, Disappearance, FolderFile, Rejection, Source, WatchedFolder

# A refusal stays an alert this long, even if a good file follows at once.
REFUSAL_COUNTS_FOR = timedelta(hours=12)


def check_deliveries(now: datetime) -> Iterator[Finding]:
    for source in Source.objects.filter(is_test=False):
        yield from _held_rows(source)
        yield from _vanished_bookings(source)
    for folder in watched():
        faults = list(_faults_of(folder, now))
        message = " ".join(faults) or "Its files are being imported."
        yield Finding(f"Watched folder of {folder.source}", message, not faults)


def went_wrong_since(then: datetime, now: datetime) -> bool:
    """Whether there is something to tell that should not wait for the next regular check-up."""
    refused = FolderFile.objects.filter(state=FolderFile.State.REFUSED, finished_at__gt=then)
    unbelieved = Batch.objects.filter(finished_at__gt=then, vanished__gt=0, vanished_en_masse__gt=0)
    days = ((folder, local_date(now, folder.source.timezone)) for folder in watched())
    missed = (then < f.deadline_on(day) and f.is_overdue(day, now) for f, day in days)
    return refused.exists() or unbelieved.exists() or any(missed)


def _held_rows(source: Source) -> Iterator[Finding]:
    waiting = Rejection.objects.waiting().filter(batch__source=source)
    counts = waiting.aggregate(all=Count("pk"), unknown=Count("pk", filter=~Q(unknown_status="")))
    if counts["all"]:
        message = (
            "Rows waiting under Held rows: {all:,}, of which {unknown:,} have an unknown status."
        )
        yield Finding(f"Held rows from {source}", message.format(**counts), False)


def _vanished_bookings(source: Source) -> Iterator[Finding]:
    complete = source.batches.feeds().filter(vanished__isnull=False)
    if not (last := complete.order_by("pk").last()):
        return
    check = f"Vanished bookings from {source}"
    if last.vanished_en_masse:
        message = (
            f"The latest file lacks {last.vanished_en_masse:,} bookings at once, which looks like "
            "a fault in the export. They are still on the lists. Check it and send it again."
        )
        yield Finding(check, message, False)
    else:
        waiting = Disappearance.objects.open().filter(batch__source=source).count()
        yield Finding(check, f"Held off the lists for review: {waiting:,}.", True)


def _faults_of(folder: WatchedFolder, now: datetime) -> Iterator[str]:
    try:
        present = [file.name for file in files_in(folder)]
    except CannotWatch as fault:
        yield str(fault)
        return
    read = folder.files.exclude(finished_at=None).order_by("-pk")
    recent = Q(finished_at__gt=now - REFUSAL_COUNTS_FOR) | Q(pk=read.values("pk")[:1])
    if refused := read.filter(recent, state=FolderFile.State.REFUSED).count():
        yield f"Files refused: {refused:,}. The source's page says why."
    if read.filter(is_moved=False, name__in=present).exists():
        yield "A file could not be moved aside. Check that the server may write to the folder."
    today = local_date(now, folder.source.timezone)
    is_open = any(today in clinic for clinic in working_days_of(folder.source).clinics)
    if is_open and folder.is_overdue(today, now):
        yield f"No file had been imported by today's deadline, {folder.deadline:%H:%M}."
