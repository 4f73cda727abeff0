"""What counts as a miss. Outcomes are facts; a label is a policy's view of one."""

from dataclasses import dataclass

import polars as pl
from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from scheduling.statuses import ABSENT, CALLED_OFF, CAME


@dataclass(frozen=True)
class Policy:
    name: str
    # A change of meaning gets a new version, and stored models keep the one they learned.
    version: int
    description: str | Promise
    counts_short_notice: bool

    @property
    def key(self) -> str:
        return f"{self.name}/{self.version}"

    def missed(self) -> pl.Expr:
        """True for a miss, false for a kept appointment, null for one that is left out."""
        status = pl.col("status")
        lost = status.is_in(ABSENT) | (at_short_notice() & self.counts_short_notice)
        return (
            pl.when(pl.col("walk_in"))
            .then(None)
            .when(lost)
            .then(True)
            .when(status.is_in(CAME))
            .then(False)
        )


def at_short_notice() -> pl.Expr:
    """The patient cancelled or moved inside the notice period, whatever the unknown times were."""
    most_notice = pl.coalesce("start", "day_end") - pl.col("changed_from")
    return (
        pl.col("status").is_in(CALLED_OFF)
        & (pl.col("changed_by") == "patient")
        & (most_notice < pl.duration(hours="notice_hours"))
    ).fill_null(False)


SLOT_LOST = Policy(
    "slot_lost",
    1,
    _("A no-show, too late to be seen, or cancelled or moved by the patient at short notice"),
    counts_short_notice=True,
)
NHS_DNA = Policy("nhs_dna", 1, _("A no-show, or too late to be seen"), counts_short_notice=False)
POLICIES = {policy.key: policy for policy in (SLOT_LOST, NHS_DNA)}
