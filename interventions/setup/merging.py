"""Makes one clinic of two that are really the same. It can't be undone."""

from django.db import transaction
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from interventions.models import ClinicRules, Tally
from interventions.teams import adopt_new_clinics, hand_over, lock_teams
from scheduling import audit
from scheduling.ingest import wait_for_open_chunks
from scheduling.links import links_to, relink
from scheduling.merges import CannotMerge
from scheduling.models import Clinic

# Taken from the duplicate where the survivor has none. Those in a group only make sense together.
FILLS_BLANKS = [("specialty",), ("phone",), ("country", "region"), ("latitude", "longitude")]
# For the tables whose own names would mean little.
NAMES = {
    "interventions.intervention_clinics": _("calls"),
    "risk.weather": _("weather forecasts"),
    "scheduling.appointmentrevision": _("earlier versions of appointments"),
    "scheduling.clinic_staff": _("members of staff"),
}


def check_merge(duplicate: Clinic, survivor: Clinic) -> None:
    if duplicate == survivor:
        raise CannotMerge(_("Choose two different clinics."))
    if duplicate.timezone != survivor.timezone:
        reason = _(
            "These clinics are in different time zones, %(one)s and %(other)s. Each visit's day "
            "and hour were read on its own clinic's clock, and merging would shift them."
        )
        raise CannotMerge(reason % {"one": duplicate.timezone, "other": survivor.timezone})


def what_moves(duplicate: Clinic) -> dict[str, int]:
    counts = {
        capfirst(str(NAMES.get(meta.label_lower, meta.verbose_name_plural))): rows.count()
        for key, rows in links_to(duplicate)
        for meta in [key.model._meta]
        if key.model not in (ClinicRules, Tally)
    }
    return dict(sorted((pair for pair in counts.items() if pair[1]), key=lambda pair: -pair[1]))


@transaction.atomic
def merge_clinics(duplicate: Clinic, survivor: Clinic, *, by: str) -> None:
    # This holds every source until the end, so an import's next chunk finds only the survivor.
    wait_for_open_chunks()
    adopt_new_clinics()
    pair = Clinic.objects.select_for_update().order_by("pk").in_bulk([duplicate.pk, survivor.pk])
    if not {duplicate.pk, survivor.pk} <= pair.keys():
        raise CannotMerge(_("One of these clinics has just been merged."))
    duplicate, survivor = pair[duplicate.pk], pair[survivor.pk]
    check_merge(duplicate, survivor)
    former, team = duplicate.rules.team, survivor.rules.team
    lock_teams([former, team])

    moved = {name: (f"{n} at {duplicate}", survivor) for name, n in what_moves(duplicate).items()}
    filled = _fill_blanks(survivor, duplicate)
    what = f"Clinic {duplicate}, merged into {survivor}"
    audit.record(audit.Action.DELETED, what, by=by, subject=duplicate)
    audit.record(audit.Action.CHANGED, what, by=by, subject=survivor, changes=moved | filled)

    survivor.rules.excluded_visit_types.add(*duplicate.rules.excluded_visit_types.all())
    survivor.rules.excluded_providers.add(*duplicate.rules.excluded_providers.all())
    if duplicate.rules.is_sensitive:
        ClinicRules.objects.filter(clinic=survivor).update(is_sensitive=True)
    Tally.objects.filter(clinic__in=pair).delete()  # The reports count them again.
    relink(duplicate, survivor)
    duplicate.delete()
    if former != team:
        hand_over(former, team)


def _fill_blanks(survivor: Clinic, duplicate: Clinic) -> dict[str, tuple[str, object]]:
    filled = {
        name: ("", getattr(duplicate, name))
        for names in FILLS_BLANKS
        if all(getattr(survivor, name) in (None, "") for name in names)
        for name in names
        if getattr(duplicate, name) not in (None, "")
    }
    Clinic.objects.filter(pk=survivor.pk).update(
        **{name: new for name, (_old, new) in filled.items()}
    )
    return filled
