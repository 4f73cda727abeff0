import polars as pl
from django.db.models import F

from interventions.models import Enrolment, Participant
from scheduling import bulk


def weighted_controls() -> pl.DataFrame:
    """The visits that pilots left uncalled, each weighing one over the chance of that."""
    controls = Enrolment.objects.filter(participant__arm=Participant.Arm.CONTROL)
    # Once a pilot is cut short, it is risk and not chance that leaves a visit uncalled.
    controls = controls.exclude(round__pilot__ended_at__date__lt=F("appointment__day"))
    weighted = bulk.read(controls, "appointment", weight="participant__pilot__one_control_in")
    return weighted.cast({"weight": pl.Float64})
