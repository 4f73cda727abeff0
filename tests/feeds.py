"""Drives imports' later life through the product's own functions."""

import csv
import os

from django.utils import timezone

from scheduling import held_rows
from scheduling.jobs import resend_waiting_jobs
from scheduling.models import Batch, Source
from scheduling.undo.applying import undo_import


def batch_of(receipt):
    return Batch.objects.get(pk=receipt.batch_id)


def undo(receipt):
    """The counts that are not zero."""
    counts = undo_import(batch_of(receipt), by="ada").counts
    return {name: count for name, count in counts.items() if count}


def run_waiting_jobs():
    """In a test's transaction nothing is ever committed, so nothing starts them."""
    resend_waiting_jobs()


def give_meaning(source="pas", **meanings):
    held_rows.map_statuses(Source.objects.get(name=source), meanings, by="ada")
    run_waiting_jobs()


def write_csv(path, rows):
    """As if written at this moment of the test's clock."""
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
        writer.writeheader()
        writer.writerows(rows)
    os.utime(path, (timezone.now().timestamp(),) * 2)
    return path
