from contextlib import suppress
from functools import cached_property
from hashlib import sha256

from django.db import models
from django.utils.translation import gettext_lazy as _
from pydantic import ValidationError

from risk.models.trained import policy_choices
from risk.uplift.study import Study


class Obstacle(models.TextChoices):
    """Why a team may not rank by a benefit model."""

    DAMAGED = "damaged", _("The stored benefit model is damaged.")
    LOST = "lost", _("Ranking by benefit did not beat ranking by risk.")
    OVERTURNED = "overturned", _("A later comparison, on more data, did not confirm the win.")
    OTHER_POLICY = "other_policy", _("What counts as a miss has changed since the comparison.")
    OTHER_RISKS = "other_risks", _("Risk is no longer worked out as it was in the comparison.")
    UNTRIED = "untried", _("Too few of the randomised visits were at this team's clinics.")
    WORSE_HERE = "worse_here", _("Among this team's own patients, it did worse than risk.")


def checksum_of(text: str) -> str:
    return sha256(text.encode()).hexdigest()


class BenefitModel(models.Model):
    """One comparison of ranking by benefit with ranking by risk. It is never changed."""

    policy = models.CharField(_("a miss is"), max_length=40, choices=policy_choices)
    # Counts the comparisons under the policy. Each is judged more strictly than the last.
    look = models.PositiveSmallIntegerField(_("comparison"))
    has_won = models.BooleanField(_("won"))
    pilots = models.ManyToManyField("interventions.Pilot", related_name="benefit_models")
    visits = models.PositiveIntegerField(_("visits"))
    last_day = models.DateField(_("visits up to"))
    # False if the smoothed miss rate stood in for a model. That is an easier rival to beat.
    had_risk_model = models.BooleanField()
    stored_study = models.TextField(editable=False)
    checksum = models.CharField(max_length=64, editable=False)
    fitted_at = models.DateTimeField(_("fitted"), auto_now_add=True)
    fitted_by = models.CharField(_("fitted by"), max_length=200)

    class Meta:
        verbose_name = _("benefit model")
        verbose_name_plural = _("rank by benefit")
        default_permissions = ["view", "add", "change"]
        constraints = [
            models.UniqueConstraint(fields=["policy", "look"], name="each_look_is_taken_once")
        ]

    def __str__(self) -> str:
        return _("Benefit model %s") % self.pk

    @cached_property
    def study(self) -> Study | None:
        """None if what was stored has been damaged."""
        if checksum_of(self.stored_study) == self.checksum:
            with suppress(ValidationError):
                return Study.model_validate_json(self.stored_study)
        return None

    @classmethod
    def latest_under(cls, policy: str) -> "BenefitModel | None":
        return cls.objects.filter(policy=policy).order_by("look").last()
