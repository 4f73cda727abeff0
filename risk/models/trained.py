import logging
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from hashlib import sha256
from typing import Any, Self

from django.db import models
from django.db.models import Exists, OuterRef
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from pydantic import ValidationError

from risk.estimators import Predictor
from risk.labels import POLICIES, SLOT_LOST, Policy

logger = logging.getLogger(__name__)


class DamagedModel(Exception):
    """What is stored is not the predictor that was trained."""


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
        """The latest approved model whose data ends by the moment, and that can be read."""
        usable = self.filter(status=RiskModel.Status.APPROVED, data_until__lte=moment)
        usable = usable.defer("stored_predictor", "evidence").order_by("data_until", "pk")
        while (model := usable.last()) and not model.is_readable:
            usable = usable.exclude(pk=model.pk)
        return model

    def missed(self) -> Self:
        """The damaged ones that would otherwise be in use."""
        later = RiskModel.objects.filter(
            status=RiskModel.Status.APPROVED, data_until__gte=OuterRef("data_until")
        )
        return self.filter(~Exists(later), status=RiskModel.Status.DAMAGED)


class RiskModel(models.Model):
    """A trained model. Its number is its version."""

    class Kind(models.TextChoices):
        MISS_RATE = "miss_rate", _("Smoothed miss rate")
        LEAD_TIME = "lead_time", _("Lead time alone")
        LAST_MISS = "last_miss", _("Last miss and lead time")
        LOGISTIC = "logistic", _("Spline logistic regression")
        FOREST = "forest", _("Random forest")
        LIGHTGBM = "lightgbm", _("LightGBM")
        BLEND = "blend", _("Blend")

    class Status(models.TextChoices):
        APPROVED = "approved", _("Passed its checks")
        REFUSED = "refused", _("Refused")
        WITHDRAWN = "withdrawn", _("Rolled back")
        DAMAGED = "damaged", _("Damaged")

    status = models.CharField(_("status"), max_length=20, choices=Status)
    kind = models.CharField(_("kind"), max_length=20, choices=Kind)
    policy = models.CharField(_("a miss is"), max_length=40, choices=policy_choices)
    data_until = models.DateTimeField(_("knows what was known before"))
    last_day = models.DateField(_("learned from visits up to"))
    stored_predictor = models.TextField(editable=False)
    # LightGBM can crash on damaged text, or read it and give wrong risks.
    checksum = models.CharField(max_length=64, editable=False)
    evidence = models.JSONField(editable=False)
    trained_at = models.DateTimeField(_("trained"), auto_now_add=True)

    withdrawn_at = models.DateTimeField(_("rolled back"), null=True)
    withdrawn_by = models.CharField(_("rolled back by"), max_length=200, blank=True)
    damaged_at = models.DateTimeField(_("found damaged"), null=True)

    objects = RiskModelQuerySet.as_manager()

    class Meta:
        verbose_name = _("model")

    def __str__(self) -> str:
        return _("Model %s") % self.pk

    def save(self, *args: Any, **options: Any) -> None:
        if self._state.adding:
            self.checksum = _checksum(self.stored_predictor)
        super().save(*args, **options)

    @property
    def predictor(self) -> Predictor:
        if self.status == self.Status.DAMAGED:
            raise DamagedModel(self.pk)
        return _predictor(self.pk, self.trained_at)

    @property
    def is_readable(self) -> bool:
        try:
            return bool(self.predictor)
        except DamagedModel:
            return False


def read_predictor(pk: int) -> Predictor:
    """Afresh from the database. Whoever first finds a model damaged takes it out of use."""
    this = RiskModel.objects.filter(pk=pk)
    text, checksum = this.values_list("stored_predictor", "checksum").get()
    if _checksum(text) == checksum:
        with suppress(ValidationError):
            return Predictor.model_validate_json(text)
    if this.filter(damaged_at=None).update(
        status=RiskModel.Status.DAMAGED, damaged_at=timezone.now(), withdrawn_at=None
    ):
        logger.error("Model %s is damaged, and has been taken out of use.", pk)
    raise DamagedModel(pk)


@lru_cache(maxsize=8)
def _predictor(pk: int, trained_at: datetime) -> Predictor:
    # The time is part of the key because a restored database can use a number again.
    return read_predictor(pk)


def _checksum(text: str) -> str:
    return sha256(text.encode()).hexdigest()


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
