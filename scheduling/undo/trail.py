"""What a batch did, and which of that later deliveries have since relied on."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property

import polars as pl
from django.db.models import Model, QuerySet

from scheduling.ingest.footprints import Action, packed, table_of, unpack_before, unpack_ids
from scheduling.models import Batch, Footprint


class Trail:
    """The footprints of a batch, and of the replays of its held rows."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.batches = list(Batch.objects.with_replays_of(batch).values_list("pk", flat=True))

    @property
    def footprints(self) -> QuerySet[Footprint]:
        return Footprint.objects.filter(batch__in=self.batches)

    def added(self, model: type[Model]) -> pl.Series:
        return self._ids(model, Action.ADDED)

    def changed(self, model: type[Model]) -> pl.Series:
        """Of those that were there before."""
        return without(self._ids(model, Action.CHANGED), self.added(model))

    def touched(self, model: type[Model]) -> pl.Series:
        return self._ids(model, *Action.values)

    def touched_since(self, model: type[Model]) -> pl.Series:
        """Those that another batch has spoken of since this one began."""
        if (ours := self.touched(model)).is_empty():
            return ours
        # A chunk locks its source, so within one source the ids are in the order of events.
        later = Footprint.objects.exclude(batch__in=self.batches).filter(
            batch__source=self.batch.source_id,
            table=table_of(model),
            pk__gt=self.footprints.order_by("pk").values("pk")[:1],
        )
        packs = later.values_list("ids", flat=True).iterator()
        return ours.filter(ours.is_in(unpack_ids(*packs).implode()))

    def overwritten(self, model: type[Model]) -> Iterator[pl.DataFrame]:
        """The former values, last write first."""
        ours = self.footprints.filter(table=table_of(model)).order_by("-pk")
        for footprint in ours.iterator(chunk_size=10):
            if (before := unpack_before(footprint)) is not None:
                yield before

    def keep_only(self, staying: dict[type[Model], pl.Series]) -> None:
        """What was left can be undone once the deliveries that rely on it have been."""
        by_table = {table_of(model): ids.implode() for model, ids in staying.items() if len(ids)}
        self.footprints.exclude(table__in=by_table).delete()
        for footprint in list(self.footprints.defer("before")):
            _narrow(footprint, pl.col("id").is_in(by_table[footprint.table]))

    def _ids(self, model: type[Model], *actions: str) -> pl.Series:
        packs = (pack for action in actions for pack in self._packs[table_of(model), action])
        return unpack_ids(*packs).unique()

    @cached_property
    def _packs(self) -> dict[tuple[str, str], list[bytes | memoryview]]:
        packs = defaultdict(list)
        for table, action, ids in self.footprints.values_list("table", "action", "ids"):
            packs[table, action].append(ids)
        return packs


def forget(rows: Mapping[type[Model], Collection[int]]) -> None:
    """Drops the former values of rows that are being erased, so that no undo holds them."""
    for model, ids in rows.items():
        gone, theirs = list(ids), Footprint.objects.filter(table=table_of(model))
        packs = theirs.filter(before__isnull=False).values_list("pk", "ids").iterator()
        for pk in [pk for pk, pack in packs if unpack_ids(pack).is_in(gone).any()]:
            _narrow(theirs.get(pk=pk), ~pl.col("id").is_in(gone))


def _narrow(footprint: Footprint, stays: pl.Expr) -> None:
    this = Footprint.objects.filter(pk=footprint.pk)
    if len(ids := unpack_ids(footprint.ids).to_frame().filter(stays)):
        before = unpack_before(footprint)
        this.update(**packed(ids["id"], None if before is None else before.filter(stays)))
    else:
        this.delete()


def without(ids: pl.Series, *others: pl.Series) -> pl.Series:
    return ids.filter(~ids.is_in(together(others).implode()))


def together(some: Iterable[pl.Series]) -> pl.Series:
    return pl.concat([pl.Series("id", [], pl.Int64), *some]).unique()
