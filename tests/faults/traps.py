"""Stops real processes at a known write, from the database's side."""

from itertools import count

from interventions.models import Run
from risk.models import Training
from scheduling.models import Batch
from tests.processes import wait_for

# Each is the last write of its transaction, so all the rest is written and none of it committed.
LATER_CHUNK = Batch, "UPDATE", "OLD.created > 0 AND NEW.created > OLD.created"
PUBLISHING = Run, "UPDATE", "OLD.published_at IS NULL AND NEW.published_at IS NOT NULL"
STORING_A_MODEL = Training, "UPDATE", "NEW.model_id IS NOT NULL"

WAIT = """
CREATE OR REPLACE FUNCTION wait_at_trap() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN PERFORM pg_advisory_xact_lock_shared(TG_ARGV[0]::bigint); RETURN NULL; END $$
"""
_locks = count(1)


class Trap:
    """A trigger that waits for a lock which the test holds. Set it before any process starts."""

    def __init__(self, session, model, event, when="true"):
        self.session, lock = session, next(_locks)
        session.execute("SELECT pg_advisory_lock(%s)", [lock])
        session.execute(WAIT)
        session.execute(
            f"CREATE TRIGGER trap_{lock} AFTER {event} ON {model._meta.db_table} "
            f"FOR EACH ROW WHEN ({when}) EXECUTE FUNCTION wait_at_trap({lock})"
        )

    def caught(self):
        """The names of the services that are waiting here, by their connections' ids."""
        return self.waiting_for([self.session.info.backend_pid])

    def waiting_for(self, connections):
        query = "SELECT pid, application_name FROM pg_stat_activity"
        query += " WHERE pg_blocking_pids(pid) && %s::int[]"
        return dict(self.session.execute(query, [list(connections)]).fetchall())

    def wait(self):
        return wait_for(self.caught)

    def open(self):
        self.session.execute("SELECT pg_advisory_unlock_all()")
