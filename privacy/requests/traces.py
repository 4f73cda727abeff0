"""Clears what a patient leaves in tables that are not about them."""

from contextlib import suppress

from django.apps import apps
from django.contrib.admin.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.contrib.sessions.backends.base import SessionBase
from django.contrib.sessions.models import Session
from django.db.models import Count

from privacy.inventory.other_tables import MAY_QUOTE
from privacy.removal import Rows, among
from privacy.requests.person import Person
from scheduling.bulk import Among
from scheduling.models import (
    Appointment,
    AppointmentRevision,
    Outcome,
    PatientRevision,
    ReceivedMessage,
)

# It is stored, so it is not translated.
ERASED = "(erased)"
# A search may be for part of a name, or misspell it, so everyone's is dropped.
IN_A_SESSION = ("search", "_messages")


def remove_traces(person: Person, rows: Rows) -> None:
    """Before the rows themselves go."""
    _blank_quotes(person)
    _drop_admin_log(rows)
    _drop_message_digests(rows)
    for session in Session.objects.all():
        if forget_searches(held := session.get_decoded()):
            encoded = Session.objects.encode(held)
            Session.objects.filter(pk=session.pk).update(session_data=encoded)


def forget_searches(session: SessionBase | dict) -> bool:
    dropped = [session.pop(name, None) for name in IN_A_SESSION]
    return any(dropped)


def _blank_quotes(person: Person) -> None:
    for label, fields in MAY_QUOTE.items():
        with suppress(LookupError):  # A host project need not have every app.
            rows = apps.get_model(label)._base_manager
            for field in fields:
                rows.filter(person.quoted_in(field)).update(**{field: ERASED})


def _drop_admin_log(rows: Rows) -> None:
    """Our pages write none, but a host project's pages for our tables would."""
    for model, ids in rows.items():
        kind = ContentType.objects.get_for_model(model)
        LogEntry.objects.filter(Among("object_id", [*map(str, ids)]), content_type=kind).delete()


def _drop_message_digests(rows: Rows) -> None:
    """Only a message that came alone is known to be theirs."""
    batches = {
        batch
        for model in (Appointment, AppointmentRevision, Outcome, PatientRevision)
        for batch in among(model, rows).values_list("batch", flat=True)
    }
    received = ReceivedMessage.objects.filter(Among("batch", batches))
    alone = received.values("batch").annotate(messages=Count("pk")).filter(messages=1)
    received.filter(batch__in=list(alone.values_list("batch", flat=True))).delete()
