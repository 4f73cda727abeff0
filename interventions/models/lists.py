from typing import Any, Self

from django.conf import settings
from django.db import models
from django.db.models import Count, Exists, OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from interventions.models.benefit import BenefitModel, Obstacle
from interventions.models.teams import Team
from interventions.queues import CALL_QUEUES, Queue, Reason
from risk.models import RiskModel, Score
from scheduling.models import Appointment, Clinic, Patient


class RunQuerySet(models.QuerySet["Run"]):
    def published(self) -> Self:
        return self.filter(published_at__isnull=False)

    def latest_list(self) -> "Run | None":
        """Among one team's runs, the one that callers work from."""
        return self.published().filter(is_replay=False).order_by("date").last()


class Run(models.Model):
    """One team's night. Its list exists whole, once `published_at` is set, or not at all."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="runs", db_index=False)
    date = models.DateField(_("date"))
    is_replay = models.BooleanField(_("replay"))
    started_at = models.DateTimeField(_("last started"))
    started_by = models.CharField(_("started by"), max_length=200)
    error = models.CharField(_("error"), max_length=200, blank=True)
    published_at = models.DateTimeField(_("published"), null=True)
    moment = models.DateTimeField(_("scored as of"), null=True)
    model = models.ForeignKey(RiskModel, models.PROTECT, null=True, related_name="+")
    # What ranked outreach, if not risk. Or else what kept the team from the one it had chosen.
    benefit_model = models.ForeignKey(BenefitModel, models.PROTECT, null=True, related_name="+")
    benefit_obstacle = models.CharField(max_length=20, choices=Obstacle, blank=True)
    # On a closed day, the list is for the next working day.
    list_day = models.DateField(_("list for"), null=True)
    first_day = models.DateField(_("visits from"), null=True)
    last_day = models.DateField(_("visits to"), null=True)
    nights_missed = models.PositiveIntegerField(_("nights missed before it"), default=0)
    scored = models.PositiveIntegerField(_("scored"), default=0)
    outreach = models.PositiveIntegerField(_("outreach"), default=0)
    investigate = models.PositiveIntegerField(_("investigate"), default=0)

    objects = RunQuerySet.as_manager()

    class Meta:
        verbose_name = _("nightly run")
        constraints = [
            models.UniqueConstraint(fields=["team", "date"], name="team_runs_once_a_date"),
            models.CheckConstraint(
                condition=Q(published_at=None) | Q(moment__isnull=False, list_day__isnull=False),
                name="published_run_has_a_list_day",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.team}, {self.date}"

    def count_decisions(self) -> None:
        for name, total in self.decisions.totals().items():
            setattr(self, name, total)


class WorkItemQuerySet(models.QuerySet["WorkItem"]):
    def visible_to(self, user: Any) -> Self:
        """By the clinics of its own visits, because a clinic can change teams."""
        this = self.model.objects.filter(pk=OuterRef("pk"))
        hidden = Clinic.objects.exclude(pk__in=Clinic.objects.visible_to(user))
        return self.filter(
            ~Exists(this.filter(decisions__appointment__clinic__in=hidden)),
            ~Exists(this.filter(changes__appointment__clinic__in=hidden)),
        )

    def unfinished(self) -> Self:
        return self.filter(state__in=[WorkItem.State.OPEN, WorkItem.State.CLAIMED])

    def being_called(self) -> Self:
        return self.filter(state=WorkItem.State.CLAIMED, claimed_until__gt=timezone.now())

    def set_down(self, state: str) -> int:
        return self.update(state=state, claimed_by=None, claimed_until=None)


class WorkItem(models.Model):
    """One patient in one team's queue. It stays from night to night until it is finished."""

    class State(models.TextChoices):
        OPEN = "open", _("To call")
        CLAIMED = "claimed", _("Being called")
        DONE = "done", _("Done")
        EXPIRED = "expired", _("Expired")
        REMOVED = "removed", _("Taken off")
        REPLAY = "replay", _("Replay")

    team = models.ForeignKey(Team, models.PROTECT, related_name="items", db_index=False)
    patient = models.ForeignKey(Patient, models.CASCADE, related_name="work_items")
    run = models.ForeignKey(Run, models.CASCADE, related_name="items", verbose_name=_("latest run"))
    queue = models.CharField(_("queue"), max_length=20, choices=Queue)
    state = models.CharField(_("state"), max_length=10, choices=State)
    claimed_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    claimed_until = models.DateTimeField(null=True)
    # Calls recorded and not undone.
    attempts = models.PositiveSmallIntegerField(_("attempts"), default=0)
    retry_at = models.DateTimeField(_("try again from"), null=True)

    objects = WorkItemQuerySet.as_manager()

    class Meta:
        verbose_name = _("worklist")
        verbose_name_plural = _("worklist")
        constraints = [
            models.UniqueConstraint(
                fields=["team", "patient"],
                condition=Q(state__in=["open", "claimed"]),
                name="patient_waits_once_in_a_team",
            ),
            models.UniqueConstraint(
                fields=["patient"], condition=Q(state="claimed"), name="patient_has_one_caller"
            ),
            models.CheckConstraint(
                condition=Q(state="claimed", claimed_by__isnull=False, claimed_until__isnull=False)
                | (~Q(state="claimed") & Q(claimed_by=None, claimed_until=None)),
                name="claim_has_a_caller_and_an_end",
            ),
            models.CheckConstraint(
                condition=Q(queue__in=CALL_QUEUES), name="work_item_is_in_a_call_queue"
            ),
        ]

    def __str__(self) -> str:
        return _("Work item %s") % self.pk

    @property
    def caller(self) -> Any:
        """Whoever holds a claim that has not run out."""
        holds = self.claimed_until and self.claimed_until > timezone.now()
        return self.claimed_by if holds else None

    @property
    def is_resting(self) -> bool:
        return bool(self.retry_at and self.retry_at > timezone.now())


class DecisionQuerySet(models.QuerySet["Decision"]):
    def totals(self) -> dict[str, int]:
        """The visits `scored`, and the patients in each call queue."""
        patients = {q.value: Count("item", distinct=True, filter=Q(queue=q)) for q in CALL_QUEUES}
        return self.aggregate(scored=Count("pk"), **patients)


class Decision(models.Model):
    """What a run did with one appointment, and why."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="decisions", db_index=False)
    appointment = models.ForeignKey(Appointment, models.CASCADE, related_name="decisions")
    score = models.OneToOneField(Score, models.CASCADE, related_name="+")
    queue = models.CharField(_("queue"), max_length=20, choices=Queue)
    reason = models.CharField(_("why"), max_length=20, choices=Reason)
    # In the standard queue, only a visit that lost its place during the day has one.
    item = models.ForeignKey(WorkItem, models.CASCADE, null=True, related_name="decisions")
    # How far a call should lower the risk, and the risk that the visit therefore ranks as.
    # Null where it was ranked by its own risk.
    benefit = models.FloatField(_("expected benefit of a call"), null=True)
    benefit_rank = models.FloatField(null=True)

    objects = DecisionQuerySet.as_manager()

    class Meta:
        verbose_name = _("decision")
        constraints = [
            models.UniqueConstraint(fields=["run", "appointment"], name="run_decides_a_visit_once"),
            models.CheckConstraint(
                condition=Q(queue=Queue.STANDARD) | Q(queue__in=CALL_QUEUES, item__isnull=False),
                name="listed_visit_has_a_work_item",
            ),
        ]

    def __str__(self) -> str:
        return _("Decision %s") % self.pk

    @property
    def outreach_rank(self) -> float:
        if self.reason == Reason.PILOT:
            # First, and never by benefit, or a model would help to prove itself right.
            return 1 + self.score.risk
        return self.score.risk if self.benefit_rank is None else self.benefit_rank
