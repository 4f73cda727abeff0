"""What is held, where it came from and how long it stays."""

from collections import defaultdict
from typing import Any

from django.db.models import Count, Max, Q
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from interventions.messages import outbox as messages
from interventions.webhooks import outbox as webhooks
from privacy.inventory import PATIENT_TABLES, Class, Table
from privacy.models import Erasure, Purge, Retention
from privacy.retention.periods import first_day_kept, holding_pilot
from scheduling.ingest.footprints import UNDO_WITHIN
from scheduling.models import Batch, Source, uploads

SENSITIVE = (Class.IDENTIFYING, Class.AUDIT_ONLY, Class.FREE_TEXT)


def sources() -> list[dict[str, Any]]:
    fed = Batch.objects.feeds().values_list("source", "channel").annotate(Max("finished_at"))
    feeds: dict[int, dict] = defaultdict(dict)
    for source, channel, last in fed.order_by("channel"):
        feeds[source][Batch.Channel(channel).label] = last
    return [
        {
            "name": source.name,
            "is_simulated": source.is_simulated,
            "channels": list(feeds[source.pk]),
            "last_delivery": max(feeds[source.pk].values(), default=None),
        }
        for source in Source.objects.all()
    ]


def holdings() -> list[dict[str, Any]]:
    """Tables that are kept equally long stand together."""
    periods, groups = periods_in_words(Retention.current()), defaultdict(list)
    for table in PATIENT_TABLES:
        groups[table.kept].append(_holding(table))
    return [{"kept": periods[kept], "tables": tables} for kept, tables in groups.items()]


def periods_in_words(periods: Retention) -> dict[str, str]:
    def months(count: int | None, text: str) -> str:
        return text % count if count else _("For ever, until a period is set")

    days, for_months = _("%d days"), _("%d months")
    return {
        "visit_months": months(periods.visit_months, _("%d months after the visit")),
        "scores": _("%d months, or as long as the visit if it was listed") % periods.score_months,
        "pilot_months": months(periods.pilot_months, _("%d months after the pilot ends")),
        "audit_months": months(periods.audit_months, for_months),
        "rejection_days": _("%d days, and while a held row waits") % periods.rejection_days,
        "file_days": days % periods.file_days,
        "messages": days % messages.KEPT_FOR.days,
        "webhooks": days % webhooks.KEPT_FOR.days,
        "undo": days % (UNDO_WITHIN.days + 1),
        "uploads": _("%d hours after their last use") % (uploads.KEPT_FOR.seconds // 3600),
        "wish": _("As long as the wish stands, and then as long as the patient's record"),
        "silences": _("As long as the wish stands, and %d days more") % messages.KEPT_FOR.days,
        "minutes": _("Until the lists have taken them in"),
        "links": _("Until the visit's day ends"),
        "sessions": _("Until the first purge after they end"),
        "tombstones": _("For good, or until an erased patient is let back in"),
    }


def upkeep() -> dict[str, Any]:
    periods = Retention.current()
    last = Purge.objects.exclude(finished_at=None).order_by("finished_at").last()
    pilot = holding_pilot(periods)
    return {
        "periods": {f.name: getattr(periods, f.name) for f in periods._meta.fields if f.editable},
        "first_day_kept": first_day_kept(periods),
        "held_back_by": pilot and pilot.name,
        "last_purge": last and last.finished_at,
        "files_left": last.files_left if last else 0,
        **Erasure.objects.aggregate(
            erasures=Count("pk"), readmitted=Count("pk", filter=Q(readmitted_at__isnull=False))
        ),
    }


def _holding(table: Table) -> dict[str, Any]:
    meta: Any = table.model._meta
    return {
        "table": table.label,
        "title": table.title,
        "rows": table.model._base_manager.count(),
        "fields": table.fields,
        "sensitive": [
            {"class": of.label, "fields": [capfirst(meta.get_field(n).verbose_name) for n in names]}
            for of in SENSITIVE
            if (names := table.named(of))
        ],
    }
