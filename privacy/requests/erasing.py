"""Erases one patient from every table, all or nothing, and then from the files on disk."""

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from interventions.messages import silences
from interventions.models import FollowUp, Offer, WaitlistEntry
from interventions.waitlist.entries import remove_entry
from privacy import files
from privacy.models import Erasure
from privacy.models.erasures import key_checks
from privacy.removal import Rows, among, remove
from privacy.requests.finding import rows_of
from privacy.requests.person import Person
from privacy.requests.rejected_rows import rejected_rows_of
from privacy.requests.traces import remove_traces
from privacy.tallies import drop_tallies_of
from scheduling import audit, tombstones
from scheduling.imports.uploads import delete_uploads
from scheduling.ingest import wait_for_open_chunks
from scheduling.models import Appointment, FolderFile, Patient, Source, Tombstone, Upload
from scheduling.undo.trail import forget


class CannotErase(Exception):
    """The message says why."""


def rows_to_erase(person: Person) -> Rows:
    """Raises `CannotErase` if there are none, or if another patient would lose by it."""
    offers = Offer.objects.live().filter(slot__appointment__patient__in=person.numbers)
    if offers.exclude(entry__patient__in=person.numbers).exists():
        raise CannotErase(
            _(
                "A time that they gave up is on offer to another patient, who would lose it. "
                "Try again once it has been booked or the offer has ended."
            )
        )
    rejected = rejected_rows_of(person)
    if not (person.records or rejected.certain):
        raise CannotErase(_("Nothing is held about this patient."))
    rows = rows_of(person, rejected.certain + rejected.likely)
    others = FollowUp.objects.open().exclude(patient__in=person.numbers)
    if others.filter(pk__in=among(FollowUp, rows)).exists():
        raise CannotErase(
            _(
                "Another patient has an open follow-up about a time that was or is this one's, "
                "and it would be lost. Try again once it has been closed."
            )
        )
    return rows


def files_to_erase(person: Person) -> QuerySet[FolderFile]:
    """A workbook can't have one patient cut out of it, and the source still has every row."""
    return files.put_aside().filter(Q(folder__source__in=person.sources) | person.quoted_in("name"))


def erase(person: Person, *, by: str) -> Erasure:
    # Read first, because a file's name may be among what is erased.
    stored = list(files_to_erase(person))
    erasure = _erase_rows(person, by)
    if left := files.delete_files(stored):
        # The purge tries again, and needs their names to find them.
        FolderFile.objects.bulk_update(left, ["name"])
        erasure.files_left = len(left)
        erasure.save(update_fields=["files_left"])
    return erasure


@transaction.atomic
def readmit(source: Source, id: str, *, by: str) -> Erasure | None:
    """Lets the sources send an erased patient again. None if no erased patient had this id."""
    stones = tombstones.stones_of("patient", source.pk, id)
    if not (erasure := Erasure.objects.filter(pk__in=stones.values("erasure")).first()):
        return None
    Tombstone.objects.filter(erasure=erasure.pk).delete()
    erasure.readmitted_at, erasure.readmitted_by = timezone.now(), by
    erasure.save()
    audit.record(audit.Action.CHANGED, "Erased patient let back in", by=by, subject=erasure)
    return erasure


@transaction.atomic
def _erase_rows(person: Person, by: str) -> Erasure:
    wait_for_open_chunks()
    person = person.afresh()
    _lock(person)
    # This passes a time that they had accepted on to the next patient.
    for entry in WaitlistEntry.objects.waiting().filter(patient__in=person.numbers):
        remove_entry(entry, by=by, state=WaitlistEntry.State.ENDED)
    rows = rows_to_erase(person)

    counts = {model._meta.label: len(ids) for model, ids in rows.items()}
    erasure = Erasure.objects.create(erased_by=by, counts=counts, key_check=key_checks()[0])
    tombstones.bury("patient", person.ids, erasure.pk)
    tombstones.bury("visit", person.visit_ids, erasure.pk)
    for address in person.addresses:
        silences.disguise(address)
    remove_traces(person, rows)
    drop_tallies_of(rows)
    forget(rows)
    delete_uploads(Upload.objects.all())
    remove(rows)
    what = f"Patient erased (erasure {erasure.pk})"
    audit.record(audit.Action.DELETED, what, by=by, patients=person.numbers, subject=erasure)
    return erasure


def _lock(person: Person) -> None:
    """A call, score or message that is written from now on waits, and then finds them gone."""
    for rows in (
        Patient.objects.filter(pk__in=person.numbers),
        Appointment.objects.filter(patient__in=person.numbers),
    ):
        list(rows.select_for_update().order_by("pk").values_list("pk"))
