"""Where Celery looks for this app's tasks."""

from scheduling.jobs import run_job

__all__ = ["run_job"]
