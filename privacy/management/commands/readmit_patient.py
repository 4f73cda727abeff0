from typing import Any

from django.core.management.base import CommandError

from privacy.management.one_patient import PatientCommand
from privacy.requests.erasing import readmit


class Command(PatientCommand):
    help = "Lets the sources send an erased patient again. It restores nothing by itself."

    def handle(self, *args: Any, id: str, source: str | None, **options: Any) -> None:
        if not (erasure := readmit(self.source_named(source), id.strip(), by=self.actor)):
            raise CommandError("No erased patient had this id.")
        self.stdout.write(f"The patient of erasure {erasure.pk} can be sent again.")
