from collections.abc import Iterator, Sequence
from typing import Any

from django.core import checks
from django.db import connection

from privacy.models import Erasure


@checks.register(checks.Tags.database)
def erased_patients_are_recognised(
    databases: Sequence[str] | None = None, **options: Any
) -> Iterator[checks.CheckMessage]:
    """`migrate` asks this, so it is heard after a restore or a move and before the next import."""
    if not databases or Erasure._meta.db_table not in connection.introspection.table_names():
        return
    if lost := Erasure.objects.under_a_lost_key().count():
        yield checks.Warning(
            f"SECRET_KEY has changed, so imports would bring erased patients back: {lost}.",
            "Put the old key in FORMER_SECRET_KEYS.",
            id="showup.W002",
        )
