"""The one way from a file to ingest."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from scheduling.imports.layout import Shape
from scheduling.imports.profiles import Profile
from scheduling.imports.tables import Table, read_table
from scheduling.ingest import Delivery, Receipt, ingest
from scheduling.kinds import KINDS
from scheduling.models import Batch
from scheduling.quoting import excerpt


def import_file(
    file: Path | bytes,
    profile: Profile,
    *,
    source: str,
    by: str,
    file_name: str = "",
    is_history: bool = False,
    extracted_at: datetime | None = None,
    dry_run: bool = False,
    on_read: Callable[[Table], None] | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> Receipt:
    """Raises `Refused` before any change. The profile says what kind of record the file holds."""
    table = read_table(file, profile, Shape.of(profile.kind))
    if on_read:
        on_read(table)
    delivery = Delivery(
        table.rows,
        source,
        Batch.Channel.FILE,
        by,
        profile.reading(),
        file_name=file_name or (excerpt(file.name, 255) if isinstance(file, Path) else ""),
        is_history=is_history,
        extracted_at=extracted_at,
        kind=KINDS[profile.kind],
    )
    return ingest(delivery, dry_run=dry_run, on_progress=on_progress)
