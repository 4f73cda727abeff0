"""What the targets are measured against, and the feature function alone."""

import tablib
from django.db import transaction
from import_export.fields import Field
from import_export.resources import modelresource_factory

from benchmarks.speed.timing import Figures, peak_memory, seconds
from risk.features import compute_features
from risk.history import DIARY_ORDER
from risk.labels import SLOT_LOST
from risk.learning.examples import calendar_days, scoring_moments
from risk.loading import load_everything
from scheduling import bulk
from scheduling.models import Appointment

NINE = ["id", "patient", "clinic", "provider", "visit_type", "day", "start", "booked_at", "status"]
ROWS_FOR_COMPARISON = 20_000


def measure() -> Figures:
    times = sorted(seconds(lambda: bulk.read(Appointment.objects.all(), *NINE)) for _ in range(3))
    yield "T: nine columns of every appointment into Polars", f"{times[1]:.2f} s"
    yield "All features for all visits", f"{seconds(all_features):.1f} s, {peak_memory()}"
    yield "django-import-export", f"{ROWS_FOR_COMPARISON / django_import_export():,.0f} rows/s"


def all_features() -> None:
    history = load_everything(SLOT_LOST)
    visits = history.diary.select("appointment", "clinic", *DIARY_ORDER)
    moments = scoring_moments(history, visits, calendar_days(1)).select("appointment", "moment")
    compute_features(history, history.awaited(moments))


def django_import_export() -> float:
    """At its best: bulk mode, the appointment table alone, and links already resolved to ids."""
    skipped = {"id", "extras"}
    fields = [field.attname for field in Appointment._meta.fields if field.name not in skipped]
    rows = Appointment.objects.values(*fields)[:ROWS_FOR_COMPARISON]
    values = (
        [(row | {"external_id": f"copy{n}"})[name] for name in fields] for n, row in enumerate(rows)
    )
    dataset = tablib.Dataset(*values, headers=fields)
    options = {"use_bulk": True, "skip_diff": True, "force_init_instance": True, "fields": fields}
    ids = {name: Field(attribute=name, column_name=name) for name in fields if name.endswith("_id")}
    resource_class = modelresource_factory(Appointment, meta_options=options, custom_fields=ids)
    last = Appointment.objects.latest("pk").pk
    elapsed = seconds(lambda: resource_class().import_data(dataset, raise_errors=True))
    with transaction.atomic():
        bulk.delete(Appointment, bulk.read(Appointment.objects.filter(pk__gt=last), "id")["id"])
    return elapsed
