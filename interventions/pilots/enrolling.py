"""Enrols and randomises a team's patients, just before the night makes its list."""

from collections.abc import Iterator
from datetime import date, datetime
from itertools import islice

import polars as pl
from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from interventions.assessing import score_between, with_rules
from interventions.eligibility import PERSON, eligible
from interventions.models import Enrolment, Participant, Pilot, Round, Team, WorkItem
from interventions.pilots.blocks import are_controls
from interventions.pilots.choosing import choose, stratum
from interventions.pilots.lifecycle import lock_pilots
from interventions.pilots.rounds import Intake, intake_for, pool_for
from interventions.publishing import record_listing
from interventions.queues import Reason
from interventions.routing import IS_ELIGIBLE
from interventions.windows import Window
from risk.scoring import Scorer
from scheduling import bulk
from scheduling.bulk import Among
from scheduling.clock import INSTANT, local_date
from scheduling.models import Appointment, EngagementEvent, Patient

Arm = Participant.Arm


def enrol(team: Team, window: Window, scorer: Scorer) -> None:
    """Holds the round that is due, if one is. Asking twice changes nothing."""
    for pilot in team.pilots.enrolling():
        intake = intake_for(pilot, team, window)
        if _is_due(pilot, team, intake, window):
            clinics = [clinic.pk for clinic in team.clinics()]
            visits, features = score_between(scorer, clinics, intake.first_day, intake.last_day)
            visits = with_rules(visits, team, scorer.moment, ignoring=[Reason.CONTROL])
            waiting = _still_to_call(team, window.list_day, scorer.moment)
            hold_round(pilot, team, intake, scorer, visits, features, intake.calls - waiting)


def to_call_after(day: date, team: Team, moment: datetime) -> QuerySet[Appointment]:
    chosen = Enrolment.objects.in_call_arm_at(moment).values("appointment")
    return Appointment.objects.filter(pk__in=chosen, clinic__in=team.clinics(), day__gt=day)


def _is_due(pilot: Pilot, team: Team, intake: Intake, window: Window) -> bool:
    if not pilot.started_at or window.list_day > pilot.last_day:
        return False
    has_begun = intake.day >= local_date(pilot.started_at, team.timezone)
    is_held = pilot.rounds.filter(team=team, day=intake.day).exists()
    return has_begun and not is_held and intake.first_day <= intake.last_day


def _still_to_call(team: Team, day: date, moment: datetime) -> int:
    """Earlier rounds' patients, who have first claim on the calls."""
    visits = to_call_after(day, team, moment).values_list("pk", flat=True)
    return eligible(visits, team, moment)["person"].n_unique()


@transaction.atomic
def hold_round(
    pilot: Pilot,
    team: Team,
    intake: Intake,
    scorer: Scorer,
    visits: pl.DataFrame,
    features: pl.DataFrame,
    calls: int,
) -> None:
    lock_pilots()
    pilot.refresh_from_db()
    if pilot.closed_at or pilot.rounds.filter(team=team, day=intake.day).exists():
        return  # An overlapping run got there first.
    rows = visits.with_columns(features.select("misses", "lead_days")).with_row_index("row")
    pool = _enrollable(rows.filter(IS_ELIGIBLE), pilot)
    count = pool_for(calls, pilot.one_control_in)
    chosen = _within_plan(choose(pool, count, pilot.design == Pilot.Design.RULE), pilot)
    round = Round.objects.create(
        pilot=pilot,
        team=team,
        day=intake.day,
        enrolled_at=scorer.moment,
        booked=visits["person"].n_unique(),
        eligible=pool["person"].n_unique(),
    )
    people = _randomise(chosen, pilot, scorer.moment)
    enrolled = pool.drop("participant_id", "arm").join(people, "person", maintain_order="left")
    enrolled = enrolled.with_columns(
        round_id=round.pk,
        appointment_id="appointment",
        score_id=scorer.save(enrolled, features[enrolled["row"]]),
        is_first=pl.col("first_visit_enrolled").eq_missing(pl.col("appointment")),
    )
    bulk.insert(Enrolment, enrolled)
    # From now, called or not, or those who confirm early would be the arm's only training labels.
    record_listing(enrolled.filter(arm=Arm.CALL.value), scorer.moment)


def _enrollable(visits: pl.DataFrame, pilot: Pilot) -> pl.DataFrame:
    """Those that no call has touched, with their patient's `participant_id` and `arm`, if any."""
    listed = EngagementEvent.objects.filter(
        appointment=OuterRef("pk"), kind=EngagementEvent.Kind.LISTED
    )
    is_taken = Q(Exists(listed)) | Q(enrolment__isnull=False)
    taken = Appointment.objects.filter(Among("pk", visits["appointment"]), is_taken)
    records = Patient.objects.of_people(visits["person"].unique())
    # As of now and not of the night's moment, since another team may have enrolled in between.
    taking_part = bulk.read(
        Participant.objects.filter(patient__in=records, pilot__ended_at=None).annotate(who=PERSON),
        *("pilot", "arm"),
        participant_id="id",
        person="who",
    )
    # After a merge a person can have both arms. Neither changes, and neither gets more visits.
    is_ours = ((pl.col("pilot") == pilot.pk).all() & (pl.n_unique("arm") == 1)).over("person")
    ours = taking_part.filter(is_ours).sort("participant_id").unique("person", keep="first")
    on_a_list = WorkItem.objects.unfinished().filter(patient__in=records).annotate(person=PERSON)
    spoken_for = pl.concat([taking_part.select("person"), bulk.read(on_a_list, "person")])
    return (
        visits.join(bulk.read(taken, appointment="id"), "appointment", "anti")
        .join(spoken_for.join(ours, "person", "anti"), "person", "anti")
        .join(ours.drop("pilot"), "person", "left")
        .sort("row")
    )


def _within_plan(chosen: pl.DataFrame, pilot: Pilot) -> pl.DataFrame:
    if pilot.planned_patients is None:
        return chosen
    newcomers = pl.col("participant_id").is_null().cum_sum()
    return chosen.filter(newcomers <= pilot.planned_patients - pilot.participants.count())


def _randomise(chosen: pl.DataFrame, pilot: Pilot, moment: datetime) -> pl.DataFrame:
    """Gives an arm to each who has none. For them, it notes the `first_visit_enrolled`."""
    new = chosen.filter(pl.col("participant_id").is_null()).with_columns(stratum=stratum())
    used = dict(pilot.participants.values_list("stratum").annotate(Max("place")))
    sequences = {name: _arms(pilot, name, used.get(name, 0)) for name in new["stratum"].unique()}
    drawn = [next(sequences[name]) for name in new["stratum"]]
    new = new.with_columns(
        pl.DataFrame(drawn, {"place": pl.Int64, "arm": pl.String}, orient="row"),
        pilot_id=pilot.pk,
        # The visit's own record, so that the arm stays with the visit if a merge is undone.
        patient_id="patient",
        randomised_at=pl.lit(moment, INSTANT),
        first_visit_enrolled="appointment",
    )
    new = new.with_columns(participant_id=bulk.insert(Participant, new))
    people = pl.concat([new, chosen.drop_nulls("participant_id")], how="diagonal")
    return people.select(
        "person", "participant_id", "arm", "by_model", "by_rule", "first_visit_enrolled"
    )


def _arms(pilot: Pilot, stratum: str, used: int) -> Iterator[tuple[int, str]]:
    """A stratum's unused places, with their arms."""
    sequence = enumerate(are_controls(pilot.seed, stratum, pilot.one_control_in), start=1)
    for place, is_control in islice(sequence, used, None):
        yield place, (Arm.CONTROL if is_control else Arm.CALL).value
