from datetime import datetime
from functools import lru_cache
from typing import Any, Self

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from risk.estimators import Predictor
from risk.labels import POLICIES, SLOT_LOST, Policy
from scheduling.models import Appointment, Clinic


def policy_choices() -> list[tuple[str, str]]:
    return [(key, f"{policy.name}: {policy.description}") for key, policy in POLICIES.items()]


class PolicyChoice(models.Model):
    """The installation's label policy is the latest choice. Earlier ones stay as a record."""

    policy = models.CharField(
        _("a miss is"),
        max_length=40,
        choices=policy_choices,
        help_text=_("Takes effect with the next model that is trained."),
    )
    chosen_at = models.DateTimeField(_("chosen"), auto_now_add=True)
    chosen_by = models.CharField(_("chosen by"), max_length=200, editable=False)

    class Meta:
        verbose_name = _("label policy")
        verbose_name_plural = _("label policy")

    def __str__(self) -> str:
        return self.policy

    @classmethod
    def in_force(cls) -> Policy:
        choice = cls.objects.order_by("pk").last()
        return POLICIES[choice.policy] if choice else SLOT_LOST


class RiskModelQuerySet(models.QuerySet["RiskModel"]):
    def in_use_at(self, moment: datetime) -> "RiskModel | None":
        """The latest model whose data ends by the moment."""
        usable = self.filter(data_until__lte=moment).defer("stored_predictor")
        return usable.order_by("data_until", "pk").last()


class RiskModel(models.Model):
    """A trained model. Its number is its version."""

    class Kind(models.TextChoices):
        MISS_RATE = "miss_rate", _("Smoothed miss rate")
        LOGISTIC = "logistic", _("Spline logistic regression")
        LIGHTGBM = "lightgbm", _("LightGBM")

    kind = models.CharField(_("kind"), max_length=20, choices=Kind)
    policy = models.CharField(_("a miss is"), max_length=40, choices=policy_choices)
    data_until = models.DateTimeField(_("knows what was known before"))
    stored_predictor = models.TextField(editable=False)
    evidence = models.JSONField(editable=False)
    trained_at = models.DateTimeField(_("trained"), auto_now_add=True)

    objects = RiskModelQuerySet.as_manager()

    class Meta:
        verbose_name = _("model")

    def __str__(self) -> str:
        return _("Model %s") % self.pk

    @property
    def predictor(self) -> Predictor:
        return _predictor(self.pk, self.trained_at)


@lru_cache(maxsize=8)
def _predictor(pk: int, trained_at: datetime) -> Predictor:
    # The time is part of the key because a restored database can use a number again.
    return Predictor.model_validate_json(RiskModel.objects.get(pk=pk).stored_predictor)


class Training(models.Model):
    """One attempt to train, whatever came of it."""

    started_at = models.DateTimeField(_("started"), auto_now_add=True)
    started_by = models.CharField(_("started by"), max_length=200)
    scheduled_for = models.DateField(null=True, unique=True, editable=False)
    finished_at = models.DateTimeField(_("finished"), null=True)
    model = models.OneToOneField(RiskModel, models.PROTECT, null=True, related_name="training")
    note = models.TextField(_("note"), blank=True)

    class Meta:
        verbose_name = _("training")

    def __str__(self) -> str:
        return _("Training %s") % self.pk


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


class ScoreQuerySet(models.QuerySet["Score"]):
    def visible_to(self, user: Any) -> Self:
        return self.filter(appointment__clinic__in=Clinic.objects.visible_to(user))


class Score(models.Model):
    """One appointment's risk at one moment, with all that is needed to work it out again."""

    appointment = models.ForeignKey(Appointment, models.CASCADE, related_name="scores")
    scored_at = models.DateTimeField(_("scored as of"), db_index=True)
    is_replay = models.BooleanField(_("replay"))
    # Null when there was too little data for a model, and the smoothed miss rate stood in.
    model = models.ForeignKey(
        RiskModel, models.PROTECT, null=True, related_name="+", db_index=False
    )
    risk = models.FloatField(_("risk"))
    drift = models.FloatField(_("drift correction"))
    baseline = models.FloatField(_("patient's baseline"))
    baseline_visits = models.PositiveIntegerField(_("visits behind the baseline"))
    features = models.JSONField(_("features"))

    objects = ScoreQuerySet.as_manager()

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
    def deviation(self) -> float:
        return self.risk - self.baseline
