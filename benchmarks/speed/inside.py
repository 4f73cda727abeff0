"""Runs one of the parts that need to be inside Django, and prints its figures."""

import os
import sys
from importlib import import_module

import django

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    if sys.argv[1] == "workers":
        os.environ["REDIS_URL"] = os.environ["WORKERS_REDIS_URL"]
        os.environ["QUEUE_NAME"] = f"showup-benchmark-{os.getpid()}"
    django.setup()
    for title, figure in import_module(f"benchmarks.speed.{sys.argv[1]}").measure():
        print(title, figure, sep="\t")  # noqa: T201
