from collections.abc import Callable

import polars as pl
from django.db import transaction

from scheduling.ingest import Delivery, Reading, Receipt, Refused, ingest
from scheduling.models import Batch, Source
from scheduling.simulation import world

SOURCE = "simulated"


def load_simulation(
    rows: pl.DataFrame, *, by: str, on_progress: Callable[[int], None] | None = None
) -> Receipt:
    with transaction.atomic():
        if Source.objects.exclude(first_loaded_at=None).exists():
            raise Refused(
                "This database already holds appointments, and made-up patients must not mix "
                "with them. Use --output, or an empty database."
            )
        Source.objects.update_or_create(name=SOURCE, defaults={"is_simulated": True})
    return feed_simulation(rows, by=by, on_progress=on_progress)


def feed_simulation(
    rows: pl.DataFrame, *, by: str, on_progress: Callable[[int], None] | None = None
) -> Receipt:
    """Later news of a system that has been loaded."""
    delivery = Delivery(
        rows.with_row_index("line", offset=2).cast({"line": pl.Int64}),
        source=SOURCE,
        channel=Batch.Channel.FILE,
        actor=by,
        reading=Reading(timezone=world.ZONE, country=world.COUNTRY, date_order="ymd"),
        file_name="simulation",
    )
    return ingest(delivery, on_progress=on_progress)
