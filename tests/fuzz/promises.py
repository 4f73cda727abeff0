"""What must hold, whatever was sent."""

from contextlib import contextmanager

from django.apps import apps
from django.db import connection

from scheduling.ingest import Refused
from scheduling.ingest.delivery import RESULTS, SKIPPED
from scheduling.models import ApiKey, Batch
from tests.clinic import rolled_back

LONGEST_EXPLANATION = 2000


def everything_stored():
    """Apart from the count of a key's requests."""
    tables = {model._meta.db_table for model in apps.get_models() if model is not ApiKey}
    with connection.cursor() as cursor:
        found = {}
        for table in tables:
            cursor.execute(f'SELECT * FROM "{table}"')
            found[table] = sorted(map(repr, cursor.fetchall()))
    return found


def assert_clear(explanation):
    """Short enough to read, and fit to be stored and shown."""
    assert 0 < len(explanation) <= LONGEST_EXPLANATION
    assert "\0" not in explanation
    explanation.encode()


@contextmanager
def accounted_for_or_refused():
    """One case, which leaves nothing behind for the next."""
    with rolled_back():
        before = everything_stored()
        try:
            yield
        except Refused as refusal:
            assert_clear(str(refusal))
            assert everything_stored() == before
        else:
            assert_batches_add_up()


def assert_batches_add_up():
    for batch in Batch.objects.all():
        assert batch.finished_at
        assert batch.rows == sum(getattr(batch, each) for each in RESULTS if each != SKIPPED)
        assert batch.rejections.count() == batch.rejected


def assert_adds_up(receipt, rows):
    assert receipt.rows["line"].n_unique() == len(receipt.rows) == rows
    assert sum(receipt.counts[result] for result in RESULTS) == rows
    for cause in receipt.rejections["cause"]:
        assert_clear(cause)
