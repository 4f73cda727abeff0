"""Triggers that keep the audit log from being changed, or shortened without saying so.

SQLite alters a table by rebuilding it, which triggers do not survive. A migration that alters
either table must call `unprotect` before and `protect` after.
"""

from collections.abc import Iterator

from django.db.backends.base.base import BaseDatabaseWrapper

ENTRIES = "scheduling_auditentry"
# Each table, and its column that holds the entry's id.
TABLES = {ENTRIES: "id", "scheduling_auditedpatient": "entry_id"}
REFUSAL = "The audit log is append-only."
LAST_PURGED = (
    "(SELECT COALESCE(MAX(purged_up_to), 0) FROM scheduling_auditentry"
    " WHERE purged_up_to IS NOT NULL)"
)


def protect(connection: BaseDatabaseWrapper) -> None:
    statements = _for_sqlite() if connection.vendor == "sqlite" else _for_postgresql()
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)


def unprotect(connection: BaseDatabaseWrapper) -> None:
    with connection.cursor() as cursor:
        for table in TABLES:
            if connection.vendor == "sqlite":
                cursor.execute(f"DROP TRIGGER IF EXISTS {table}_is_unchanged")
                cursor.execute(f"DROP TRIGGER IF EXISTS {table}_is_kept")
            else:
                cursor.execute(f"DROP FUNCTION IF EXISTS {table}_guard CASCADE")


def _for_sqlite() -> Iterator[str]:
    refuse = f"BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"
    for table, entry in TABLES.items():
        yield f"CREATE TRIGGER {table}_is_unchanged BEFORE UPDATE ON {table} {refuse}"
        yield f"""
            CREATE TRIGGER {table}_is_kept BEFORE DELETE ON {table}
            WHEN OLD.{entry} > {LAST_PURGED} {refuse}"""


def _for_postgresql() -> Iterator[str]:
    for table, entry in TABLES.items():
        yield f"""
            CREATE FUNCTION {table}_guard() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                IF TG_OP = 'DELETE' AND OLD.{entry} <= {LAST_PURGED} THEN RETURN OLD; END IF;
                RAISE integrity_constraint_violation USING MESSAGE = '{REFUSAL}';
            END $$"""
        yield f"""
            CREATE TRIGGER rows_are_kept BEFORE UPDATE OR DELETE ON {table}
            FOR EACH ROW EXECUTE FUNCTION {table}_guard()"""
        yield f"""
            CREATE TRIGGER table_is_kept BEFORE TRUNCATE ON {table}
            EXECUTE FUNCTION {table}_guard()"""
