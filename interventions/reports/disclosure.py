"""Keeps a table of patient groups from pointing to a person."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from interventions.reports.figures import Visits
from risk.evidence.fairness import FEWEST_OF_EACH, FEWEST_PATIENTS, FEWEST_VISITS

# So that two tables, for different clinics or periods, don't differ by exactly one patient.
ROUND_TO = 5
Groups = Mapping[str | None, Visits]


@dataclass(frozen=True)
class Group:
    name: str | None
    figures: Visits
    shows_outreach: bool


def publishable(groups: Groups) -> list[Group]:
    """The groups that may be shown, with their counts rounded."""
    hidden = to_hide(groups, is_publishable, set())
    without_outreach = to_hide(groups, _has_large_outreach, hidden)
    return [
        Group(name, _rounded(figures, name not in without_outreach), name not in without_outreach)
        for name, figures in groups.items()
        if name not in hidden
    ]


def is_publishable(group: Visits) -> bool:
    return (
        group.counted >= FEWEST_VISITS
        and group.fewest_patients >= FEWEST_PATIENTS
        and min(group.kept, group.missed) >= FEWEST_OF_EACH
    )


def _has_large_outreach(group: Visits) -> bool:
    return min(group.reached, group.listed - group.reached) >= FEWEST_OF_EACH


def to_hide(
    groups: Groups, is_large: Callable[[Visits], bool], already: set[str | None]
) -> set[str | None]:
    """The total less the groups on show gives the rest, so the rest must be several and large."""
    hidden = already | {name for name, group in groups.items() if not is_large(group)}
    for name in sorted(groups, key=lambda name: (groups[name].visits, name or "")):
        rest = sum((groups[each] for each in hidden), Visits())
        if not hidden or (len(hidden) > 1 and is_large(rest)):
            break
        hidden.add(name)
    return hidden


def _rounded(group: Visits, with_outreach: bool) -> Visits:
    names = ["visits", "kept", "missed", "unknown", *(["listed", "reached"] * with_outreach)]
    return Visits(**{name: ROUND_TO * round(getattr(group, name) / ROUND_TO) for name in names})
