"""Showup as a project of its own. The wheel calls this package `showup.standalone`."""

import os

os.environ.setdefault("DJANGO_SETTINGS_MODULE", f"{__name__}.settings")

from .celery import app as celery_app

__all__ = ["celery_app"]
