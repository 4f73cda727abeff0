"""Lists in the order that rows were stored, a page at a time, so that no change is missed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, ClassVar

from django.core import signing
from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from scheduling import bulk
from scheduling.api.access import SourceView
from scheduling.api.fields import Instant, Strict
from scheduling.api.parsing import query_of

USUAL_PAGE, LARGEST_PAGE = 100, 1000
# For servers whose clocks differ, and a row stamped just before its transaction begins.
MARGIN = timedelta(seconds=10)


@dataclass(frozen=True)
class Place:
    """The last row seen, and when the listing began."""

    stored_at: datetime
    id: int
    began: datetime


class Cursor(serializers.CharField):
    def to_representation(self, place: Any) -> str:
        parts = [place.stored_at.isoformat(), place.id, place.began.isoformat()]
        return signing.dumps(parts, salt=__name__)

    def to_internal_value(self, data: Any) -> Any:
        try:
            stored_at, id, began = signing.loads(str(data), salt=__name__)
        except signing.BadSignature:
            raise serializers.ValidationError("Follow `next` just as it was given.") from None
        return Place(datetime.fromisoformat(stored_at), id, datetime.fromisoformat(began))


class PageQuery(Strict):
    """A subclass's fields are filters, and each one's `source` is its lookup."""

    updated_since = Instant(
        required=False, help_text="Only what has changed. Pass the last `next_updated_since`."
    )
    page_size = serializers.IntegerField(min_value=1, max_value=LARGEST_PAGE, default=USUAL_PAGE)
    cursor = Cursor(required=False, help_text="As given in `next`.")


@dataclass(frozen=True)
class Page:
    rows: list[Any]
    next: str | None
    began: datetime


class ListView(SourceView):
    query: ClassVar[type[serializers.Serializer]] = PageQuery

    def rows(self, since: datetime | None) -> QuerySet:
        """All that the key may see."""
        raise NotImplementedError

    def shown(self, rows: Sequence[Any]) -> Any:
        """As they are sent, in the same order. It logs the view."""
        raise NotImplementedError

    def newly_allowed(self, visits: QuerySet) -> Q:
        """The rows that these visits bring within the key's clinics."""
        return Q()

    def get(self, request: Request) -> Response:
        asked = query_of(request, self.query)
        last_time = asked.get("updated_since")
        page = self.page(asked)
        since = None if page.next else Instant().to_representation(page.began)
        return Response(
            {
                "results": self.shown(page.rows),
                "next": page.next,
                "next_updated_since": since,
                "start_again": last_time is not None and self._was_undone_since(last_time),
            }
        )

    def page(self, asked: dict[str, Any]) -> Page:
        size, after = asked.pop("page_size"), asked.pop("cursor", None)
        # Taken first. Whatever this listing can't see yet will have a later stamp.
        began = after.began if after else bulk.all_committed_before() - MARGIN
        rows = self._changed_since(asked.pop("updated_since", None)).filter(**asked)
        if after:
            rows = rows.filter(stored_at__gte=after.stored_at)
            rows = rows.exclude(stored_at=after.stored_at, pk__lte=after.id)
        found = list(rows.order_by("stored_at", "pk")[: size + 1])
        if len(found) <= size:
            return Page(found, None, began)
        cursor = Cursor().to_representation(
            Place(found[size - 1].stored_at, found[size - 1].pk, began)
        )
        address = replace_query_param(self.request.build_absolute_uri(), "cursor", cursor)
        return Page(found[:size], address, began)

    def _was_undone_since(self, since: datetime) -> bool:
        # An undo counts as progress, which has an index.
        recent = self.key.source.batches.filter(progressed_at__gte=since)
        return recent.filter(undone_at__gte=since).exists()

    def _changed_since(self, since: datetime | None) -> QuerySet:
        if not since:
            return self.rows(None)
        changed = Q(stored_at__gte=since)
        if not self.key.every_clinic:
            changed |= self.newly_allowed(self.key.appointments().filter(changed))
        return self.rows(since).filter(changed)


def lists(operation: str, item: type[serializers.Serializer], query: Any, about: str) -> Callable:
    """Describes a `ListView.get` for the schema."""
    page = inline_serializer(
        item.__name__.removesuffix("Serializer") + "Page",
        {
            "results": item(many=True),
            "next": serializers.URLField(allow_null=True, help_text="Null on the last page."),
            "next_updated_since": Instant(
                allow_null=True, help_text="On the last page: the `updated_since` to use next time."
            ),
            "start_again": serializers.BooleanField(
                help_text="An import has been undone since `updated_since`, so rows may have gone."
            ),
        },
    )
    return extend_schema(operation, [query], responses=page, description=about)
