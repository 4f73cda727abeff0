"""What an import command says besides its counts."""

from collections.abc import Iterable, Iterator, Mapping

from scheduling.ingest.quality import doubts_in
from scheduling.models import Batch, Rejection


def aftermath(quality: Mapping[str, dict], batch_ids: Iterable[int | None]) -> Iterator[str]:
    yield from (f"Data quality. {doubt}" for doubt in doubts_in(quality))
    for batch in Batch.objects.filter(pk__in=list(batch_ids)).order_by("pk"):
        if held := Rejection.objects.waiting().filter(batch=batch).count():
            yield f"Rows waiting under Held rows in the admin: {held:,}."
        if held_off := (batch.vanished or 0) - batch.vanished_en_masse:
            yield f"Bookings that have vanished, and are held off the lists: {held_off:,}."
        if batch.vanished_en_masse:
            yield (
                f"The file lacks {batch.vanished_en_masse:,} bookings at once. That looks like a "
                "fault in the export, so they stay on the lists."
            )
        yield f"This is import {batch.pk}. `undo_import {batch.pk}` takes it back."
