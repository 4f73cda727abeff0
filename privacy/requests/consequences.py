"""What an erasure would do, for whoever has to confirm it."""

from dataclasses import dataclass
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from interventions.models import FollowUp, Participant
from privacy import files
from privacy.inventory import PATIENT_TABLES
from privacy.requests.erasing import files_to_erase, rows_to_erase
from privacy.requests.person import Person
from scheduling.models import Appointment, Upload
from scheduling.statuses import BOOKED


@dataclass(frozen=True)
class Consequences:
    # By table.
    counts: dict[str, int]
    files: int
    warnings: list[str]

    @property
    def by_title(self) -> list[tuple[Any, int]]:
        titles = {table.label: table.title for table in PATIENT_TABLES}
        labels = [label for label in titles | self.counts if label in self.counts]
        return [(titles.get(label, label), self.counts[label]) for label in labels]


def consequences_for(person: Person) -> Consequences:
    """Raises `CannotErase`, and writes nothing."""
    counts = {model._meta.label: len(ids) for model, ids in rows_to_erase(person).items()}
    theirs = {"patient__in": person.numbers}
    stored = len(files.still_there(files_to_erase(person)))
    coming = Appointment.objects.filter(**theirs, status=BOOKED, day__gte=timezone.localdate())
    warnings = {
        _("Visits still to come, for which Showup will send no reminder: %d."): coming.count(),
        _("Open follow-ups, which nobody will then do: %d."): (
            FollowUp.objects.open().filter(**theirs).count()
        ),
        _("Pilots that will count them as erased, with no outcome: %d."): (
            Participant.objects.filter(**theirs).count()
        ),
        _("Files that their sources' watched folders have read, all of which go: %d."): stored,
        _("Files in the import wizard, which must be uploaded again: %d."): Upload.objects.count(),
    }
    return Consequences(counts, stored, [text % n for text, n in warnings.items() if n])
