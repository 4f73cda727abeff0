"""Recent misses that nobody has put right yet."""

from collections.abc import Iterable
from datetime import date, timedelta

import polars as pl
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from interventions.eligibility import PERSON, contactable
from interventions.models import Intervention, ListChange
from scheduling import bulk
from scheduling.bulk import Among
from scheduling.models import Appointment, Clinic, Patient
from scheduling.statuses import ABSENT, BOOKED, CAME

RECENT = timedelta(days=14)
# A visit that was in the diary before the miss makes up for it only if it is this soon after.
SOON = timedelta(days=28)


def misses_to_rebook(clinics: QuerySet[Clinic]) -> QuerySet[Appointment]:
    """Each patient's latest miss at a clinic, the newest first."""
    now = timezone.now()
    since = timezone.localdate(now) - RECENT
    missed = Appointment.objects.filter(
        clinic__in=clinics, day__gte=since, status__in=ABSENT, is_current=True
    )
    misses = _read(contactable(missed, now), "id", "start").sort("day", "start", "id")
    misses = misses.unique(["person", "clinic"], keep="last")
    made_up = misses.join(_visits_since(since, misses["person"]), "person", suffix="_other")
    waiting = misses.join(made_up.filter(_makes_up_for_it()), "id", "anti")
    settled = ListChange.objects.filter(kind=ListChange.Kind.SETTLED, replaced_at=None)
    return (
        Appointment.objects.filter(Among("pk", waiting["id"]))
        .exclude(pk__in=settled.filter(Among("appointment", waiting["id"])).values("appointment"))
        .select_related("patient", "clinic", "provider", "visit_type")
        .order_by("-day", F("start").desc(nulls_last=True), "-pk")
    )


def calls_since(
    misses: Iterable[Appointment], among: QuerySet[Intervention]
) -> dict[int, Intervention]:
    """The latest call to each patient after their miss, by the miss's id."""
    misses = list(misses)
    calls = among.filter(patient__in=Patient.objects.of_people(m.patient.person_id for m in misses))
    latest = {call.patient.person_id: call for call in calls.select_related("patient", "made_by")}
    return {
        miss.pk: call
        for miss in misses
        if (call := latest.get(miss.patient.person_id))
        and (
            call.made_at > miss.start if miss.start else miss.local(call.made_at).date() > miss.day
        )
    }


def _visits_since(since: date, people: pl.Series) -> pl.DataFrame:
    # A past visit with no outcome may have been missed too, so it makes up for nothing.
    kept_or_due = Q(status__in=CAME) | Q(status=BOOKED, day__gte=timezone.localdate())
    visits = Appointment.objects.filter(
        kept_or_due, patient__in=Patient.objects.of_people(people.unique()), day__gte=since
    )
    return _read(visits.annotate(person=PERSON))


def _read(visits: QuerySet[Appointment], *more: str) -> pl.DataFrame:
    fields = "person", "clinic", "day", "booked_on", *more
    return bulk.read(visits, *fields, specialty="clinic__specialty")


def _makes_up_for_it() -> pl.Expr:
    """Of a miss, beside another of its patient's visits."""
    missed_on, day = pl.col("day"), pl.col("day_other")
    same_service = pl.any_horizontal(
        pl.col(name) == pl.col(f"{name}_other") for name in ("clinic", "specialty")
    )
    booked_since = (pl.col("booked_on_other") >= missed_on).fill_null(True)
    return same_service & (day >= missed_on) & (booked_since | (day <= missed_on + SOON))
