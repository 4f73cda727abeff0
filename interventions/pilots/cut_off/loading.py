"""Reads the chances of a place from what past nights decided."""

from collections.abc import Sequence

import polars as pl
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from interventions.eligibility import person_of
from interventions.models import Decision, Pilot, Run, Team
from interventions.pilots.cut_off.chances import RANKED, chances
from interventions.pilots.cut_off.estimating import DISTANCE, OTHER_BANDWIDTHS
from interventions.pilots.results.loading import load_labelled
from interventions.pilots.results.outcomes import IS_DUE, IS_UNKNOWN, MISSED, with_endings
from interventions.queues import CALL_QUEUES, Reason
from interventions.reports.periods import Period
from risk.labels import Policy
from scheduling import bulk
from scheduling.bulk import Among
from scheduling.models import Clinic

# Nobody calls from a replay, or from a closed day's list before the next night has replaced it.
IS_WORKED = Q(is_replay=False, list_day=F("date"))


def load_chances(clinics: Sequence[Clinic], period: Period, policy: Policy) -> pl.DataFrame:
    """With each visit's outcome. As in a pilot, one that was called off in time is no miss."""
    ranked = Decision.objects.filter(run__in=_full_nights(clinics, period), reason__in=RANKED)
    decisions = bulk.read(
        ranked.annotate(person=person_of("appointment__")),
        *("run", "appointment", "person", "queue", "reason"),
        night="run__date",
        **{name: f"score__{name}" for name in ("risk", "baseline", "baseline_visits")},
    )
    found = chances(decisions, _listings(decisions["appointment"].unique()))
    found = found.filter(DISTANCE.abs() < max(OTHER_BANDWIDTHS))
    visits = with_endings(load_labelled(found["appointment"].unique(), policy), timezone.now())
    theirs = visits.filter(IS_DUE, pl.col("clinic").is_in([clinic.pk for clinic in clinics]))
    outcomes = theirs.select("appointment", "day", "booked_on", missed=MISSED, unknown=IS_UNKNOWN)
    return found.join(outcomes, "appointment")


def _full_nights(clinics: Sequence[Clinic], period: Period) -> QuerySet[Run]:
    """Those ranked by risk that left somebody out for lack of room."""
    left_out = Decision.objects.filter(
        run=OuterRef("pk"), reason__in=[Reason.OVER_CAPACITY, Reason.DISPLACED]
    )
    # A pilot that starts before a list's visits are over could decide who is called about them.
    pilots = Pilot.objects.filter(
        Q(ended_at=None) | Q(ended_at__gt=OuterRef("moment")),
        teams=OuterRef("team"),
        started_at__date__lte=OuterRef("last_day"),
    )
    return Run.objects.published().filter(
        IS_WORKED,
        Exists(left_out),
        ~Exists(pilots),
        team__in=Team.objects.filter(rules__clinic__in=clinics),
        date__range=(period.first, period.last),
        benefit_model=None,
    )


def _listings(appointments: pl.Series) -> pl.DataFrame:
    listed = Decision.objects.filter(
        Among("appointment", appointments),
        run__in=Run.objects.filter(IS_WORKED),
        queue__in=CALL_QUEUES,
    )
    nights = bulk.read(listed, "appointment", first_listed="run__date")
    return nights.group_by("appointment").agg(pl.min("first_listed"))
