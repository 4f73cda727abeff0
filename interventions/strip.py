"""A patient's recent visits, worded so that a caller can tell which ones were misses."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from risk.history import known_at
from risk.loading import load_outcomes
from risk.models import PolicyChoice
from scheduling.clock import FOREVER
from scheduling.models import Appointment
from scheduling.statuses import ABSENT, BOOKED, CALLED_OFF, CAME, Status


@dataclass(frozen=True)
class Tile:
    visit: Appointment
    is_at_short_notice: bool

    @property
    def words(self) -> str:
        status = self.visit.status
        if self.is_at_short_notice:
            return _("Cancelled late") if status == Status.CANCELLED else _("Moved late")
        if self.visit.walk_in and status in CAME:
            return _("Walked in")
        return _("Not known") if status == BOOKED else self.visit.get_status_display()

    @property
    def tone(self) -> str:
        if self.is_at_short_notice:
            return "warn"
        status = self.visit.status
        return "good" if status in CAME else "bad" if status in ABSENT else "plain"


def tiles_for(visits: list[Appointment]) -> list[Tile]:
    late = _at_short_notice([visit.pk for visit in visits if visit.status in CALLED_OFF])
    return [Tile(visit, visit.pk in late) for visit in visits]


def _at_short_notice(ids: list[int]) -> set[int]:
    if not ids:
        return set()
    closed = load_outcomes(PolicyChoice.in_force(), ids).closed
    return set(closed.filter(known_at(FOREVER), "short_notice")["appointment"])
