from typing import Any

from django.core.management.commands import flush
from django.db import connections, transaction

from scheduling.append_only import ENTRIES, protect, unprotect


class Command(flush.Command):
    """Django's own, which test runners call, let past the audit log's triggers."""

    def handle(self, *args: Any, **options: Any) -> None:
        connection = connections[options["database"]]
        if ENTRIES not in connection.introspection.table_names():
            super().handle(*args, **options)
            return
        with transaction.atomic(connection.alias):
            unprotect(connection)
            super().handle(*args, **options)
            protect(connection)
