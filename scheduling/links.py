"""Finds whatever points at a row, in any app, and points it at another."""

from typing import Any

from django.db.models import Exists, ForeignKey, Model, OuterRef, QuerySet


def keys_to(model: type[Model]) -> list[ForeignKey]:
    """Each foreign key to it, those of many-to-many tables too."""
    relations: Any = model._meta.get_fields(include_hidden=True)
    return [r.field for r in relations if r.auto_created and not r.concrete and not r.many_to_many]


def links_to(row: Model) -> list[tuple[ForeignKey, QuerySet]]:
    """Each foreign key to its model, and the rows that use it."""
    return [(key, key.model._base_manager.filter(**{key.name: row})) for key in keys_to(type(row))]


def relink(old: Model, new: Model) -> None:
    """Where only one such row may exist and both have it, the one that `new` has is kept."""
    for key, rows in links_to(old):
        theirs = key.model._base_manager.filter(**{key.name: new})
        for names in _unique_with(key):
            rows.filter(Exists(theirs.filter(**{name: OuterRef(name) for name in names}))).delete()
        rows.update(**{key.name: new})


def _unique_with(key: ForeignKey) -> list[set[str]]:
    meta = key.model._meta
    unique = [*meta.unique_together, *(each.fields for each in meta.total_unique_constraints)]
    if key.unique:
        unique.append((key.name,))
    return [set(names) - {key.name} for names in unique if key.name in names]
