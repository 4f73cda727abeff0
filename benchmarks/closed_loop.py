"""Lives a simulated year of calls through the product, and shows whether its model stays sound.

python -m benchmarks.closed_loop [defaults] [hold-out] [naive] [no-calls] [--keep FOLDER]
"""

import argparse
import gc
import os
import sys
import time
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory

import django
import polars as pl
import time_machine

scratch = TemporaryDirectory()
os.environ |= {"DJANGO_SETTINGS_MODULE": "config.settings", "DATA_DIR": scratch.name}
os.environ |= {"DATABASE_URL": "", "REDIS_URL": ""}
django.setup()

# ruff: noqa: E402, T201
from django.conf import settings
from django.core.management import call_command
from django.db import transaction

from benchmarks.loop.living import Loop, Setting, Way
from benchmarks.loop.measuring import decisions_with_truth, figures
from risk.models import Training

NUMBERS = [each.name for each in fields(Setting) if each.type is int]
HEADINGS = {
    "given": "Risk given",
    "true": "True risk",
    "gap": "Gap",
    "missed": "Would be missed",
    "investigated": "Investigated a day",
    "rise": "Their true rise",
}


def live_through(setting: Setting, way: Way) -> pl.DataFrame:
    """Leaves the database as it was."""
    with time_machine.travel(0) as clock, transaction.atomic():
        loop, began = Loop(setting, way, clock), time.process_time()
        gc.freeze()
        for day in loop.working_days():
            loop.live(day)
            if training := Training.objects.filter(scheduled_for=day).first():
                spent, made = time.process_time() - began, training.model and training.model.kind
                print(f"{way}, {day}, {spent:.0f} s: {made} {training.note}", file=sys.stderr)
        decisions = decisions_with_truth(loop.system)
        transaction.set_rollback(True)
    return decisions


def report(decisions: pl.DataFrame, setting: Setting, way: Way) -> None:
    print(f"\n{way}, with 95% margins\n\n| Month | {' | '.join(HEADINGS.values())} |")
    print("|---" * (len(HEADINGS) + 1) + "|")
    months = decisions.group_by(pl.col("night").dt.strftime("%Y-%m"), maintain_order=True)
    later = decisions.filter(
        pl.col("night") >= setting.first_day + (setting.end - setting.first_day) / 2
    )
    for (name,), theirs in [*months, (("Second half",), later)]:
        found = figures(theirs, setting)
        cells = (f"{found[each][0]:.1f} ± {1.96 * found[each][1]:.1f}" for each in HEADINGS)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ways", nargs="*", type=Way, default=list(Way), metavar="WAY")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="Save each way's decisions.")
    for name in NUMBERS:
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, default=getattr(Setting, name))
    asked = parser.parse_args()
    setting = Setting(**{name: getattr(asked, name) for name in NUMBERS})
    settings.CHORES_ARE_PROMPTED = False
    call_command("migrate", verbosity=0)
    for way in asked.ways:
        decisions = live_through(setting, way)
        if asked.keep:
            asked.keep.mkdir(parents=True, exist_ok=True)
            decisions.write_parquet(asked.keep / f"{way}.parquet")
        report(decisions, setting, way)


if __name__ == "__main__":
    main()
