"""Read from the database at each scrape, so that every process gives the same answer.

Nothing here reads the diary, and labels name only teams, sources, channels and tasks.
"""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from django.db import Error
from django.db.models import Count, Max, Min, QuerySet
from django.utils import timezone
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from interventions.models import Channel, Message, Team, WebhookDelivery, WebhookEndpoint
from interventions.reports.status import feeds, last_nights
from risk.models import Alert, Checkup, RiskModel
from scheduling.models import Clinic, Rejection
from scheduling.models.changes import DiaryChange
from showup.models import TaskTally

logger = logging.getLogger(__name__)


def exposition() -> bytes:
    registry = CollectorRegistry()
    registry.register(FromTheDatabase())
    # Without that folder, each scrape would see the requests of whichever process answered it.
    if os.environ.get("PROMETHEUS_MULTIPROC_DIR"):
        MultiProcessCollector(registry)
    return generate_latest(registry)


class FromTheDatabase(Collector):
    def collect(self) -> Iterator[Metric]:
        try:
            found = [*_nights(), *_feeds(), *_outboxes(), *_model(), *_tasks()]
        except Error:
            logger.exception("Metrics could not be read.")
            found = []
        yield _gauge("database_up", "Whether the other figures could be read.", bool(found))
        yield from found


def _nights() -> Iterator[Metric]:
    nights = {(str(n.team.pk), n.team.name): n for n in last_nights(Team.objects.with_clinics())}
    late = {team: night.is_late for team, night in nights.items()}
    failed = {team: bool(night.run and night.run.error) for team, night in nights.items()}
    published = {team: night.run and night.run.published_at for team, night in nights.items()}
    by = ["team_id", "team"]
    yield _gauges("night_late", "Whether the latest run is overdue.", by, late)
    yield _gauges("night_failed", "Whether the latest run failed.", by, failed)
    yield _gauges("night_published_timestamp_seconds", "When it made its list.", by, published)


def _feeds() -> Iterator[Metric]:
    sources = feeds(list(Clinic.objects.all()))
    stale = {(feed.name,): feed.is_stale for feed in sources}
    sent = {(feed.name,): feed.sent_at for feed in sources}
    yield _gauges("feed_stale", "Whether it has been silent for too long.", ["source"], stale)
    yield _gauges(
        "feed_sent_timestamp_seconds", "When its latest data dates from.", ["source"], sent
    )
    yield _gauge("held_rows", "Rows waiting for review.", Rejection.objects.waiting().count())
    yield _gauge("changes_waiting", "Diary changes not yet routed.", DiaryChange.objects.count())


def _outboxes() -> Iterator[Metric]:
    due = {("messages",): _backlog(Message.objects.due())}
    due[("webhooks",)] = _backlog(WebhookDelivery.objects.due())
    counts = {outbox: count for outbox, (count, _) in due.items()}
    waits = {outbox: wait for outbox, (_, wait) in due.items()}
    yield _gauges("outbox_due", "How many should have gone by now.", ["outbox"], counts)
    yield _gauges("outbox_delay_seconds", "How long the oldest has been due.", ["outbox"], waits)
    live = Channel.objects.filter(mode=Channel.Mode.LIVE)
    failing = {(channel.medium,): bool(channel.failing_since) for channel in live}
    yield _gauges("channel_failing", "Whether a live channel is failing.", ["channel"], failing)
    endpoints = WebhookEndpoint.objects.filter(is_on=True).exclude(failing_since=None)
    yield _gauge("webhooks_failing", "Endpoints that are failing.", endpoints.count())


def _backlog(due: QuerySet) -> tuple[int, float]:
    count, oldest = due.aggregate(Count("pk"), Min("due_at")).values()
    return count, (timezone.now() - oldest).total_seconds() if oldest else 0


def _model() -> Iterator[Metric]:
    model = RiskModel.objects.in_use_at(timezone.now())
    checked = Checkup.objects.aggregate(last=Max("made_at"))["last"]
    still_open = Alert.objects.filter(cleared_at=None).count()
    yield _gauge(
        "model_timestamp_seconds", "Where the model's data ends.", model and model.data_until
    )
    yield _gauge("checkup_timestamp_seconds", "When monitoring last ran.", checked)
    yield _gauge("alerts_open", "Checks failing under Monitoring.", still_open)


def _tasks() -> Iterator[Metric]:
    tallies = {(each.task, each.outcome): each for each in TaskTally.objects.all()}
    by = ["task", "outcome"]
    runs = CounterMetricFamily("showup_tasks", "Tasks that workers have ended.", labels=by)
    spent = CounterMetricFamily("showup_task_seconds", "The time that they took.", labels=by)
    for labels, tally in tallies.items():
        runs.add_metric(labels, tally.runs)
        spent.add_metric(labels, tally.seconds)
    last = {labels: tally.last_at for labels, tally in tallies.items()}
    yield from (runs, spent, _gauges("task_timestamp_seconds", "When one last ended.", by, last))


def _gauge(name: str, meaning: str, value: Any) -> Metric:
    return _gauges(name, meaning, [], {(): value})


def _gauges(name: str, meaning: str, labels: Sequence[str], values: Mapping[Any, Any]) -> Metric:
    """What is unknown is left out, because a time of 0 would look like 1970."""
    family = GaugeMetricFamily(f"showup_{name}", meaning, labels=labels)
    for named, value in values.items():
        if value is not None:
            family.add_metric(named, value.timestamp() if isinstance(value, datetime) else value)
    return family
