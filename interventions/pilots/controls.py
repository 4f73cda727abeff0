import polars as pl

from interventions.models import Enrolment, Participant
from scheduling import bulk


def weighted_controls() -> pl.DataFrame:
    """The visits that pilots left uncalled, each weighing one over the chance of that."""
    controls = Enrolment.objects.filter(participant__arm=Participant.Arm.CONTROL)
    weighted = bulk.read(controls, "appointment", weight="participant__pilot__one_control_in")
    return weighted.cast({"weight": pl.Float64})
