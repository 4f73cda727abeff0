from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from risk.models.trained import RiskModel
from scheduling.models import Appointment
from scheduling.models.stamps import Stamped, StampedQuerySet


class Drift(models.Model):
    """A model's correction for one day, measured once and shared by every team's run."""

    model = models.ForeignKey(RiskModel, models.CASCADE, related_name="+", db_index=False)
    day = models.DateField()
    log_odds = models.FloatField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["model", "day"], name="drift_is_measured_once_a_day")
        ]

    def __str__(self) -> str:
        return f"Drift on {self.day}"


class Score(Stamped):
    """One appointment's risk at one moment, with all that is needed to work it out again."""

    appointment = models.ForeignKey(Appointment, models.CASCADE, related_name="scores")
    scored_at = models.DateTimeField(_("scored as of"), db_index=True)
    is_replay = models.BooleanField(_("replay"))
    # Null when there was too little data for a model, and the smoothed miss rate stood in.
    model = models.ForeignKey(
        RiskModel, models.PROTECT, null=True, related_name="+", db_index=False
    )
    risk = models.FloatField(_("risk"))
    # The part of the risk that is a late cancellation, where the model can tell.
    late_cancellation_risk = models.FloatField(_("risk of a late cancellation"), null=True)
    drift = models.FloatField(_("drift correction"))
    baseline = models.FloatField(_("patient's baseline"))
    baseline_visits = models.PositiveIntegerField(_("visits behind the baseline"))
    features = models.JSONField(_("features"))

    objects = StampedQuerySet.as_manager()

    class Meta:
        verbose_name = _("score")
        constraints = [
            models.CheckConstraint(
                condition=Q(risk__range=(0, 1), baseline__range=(0, 1)),
                name="risk_and_baseline_are_probabilities",
            )
        ]

    def __str__(self) -> str:
        return f"{self.risk:.0%}"

    @property
    def no_show_risk(self) -> float | None:
        cancelling = self.late_cancellation_risk
        return None if cancelling is None else self.risk - cancelling

    @property
    def deviation(self) -> float:
        return self.risk - self.baseline
