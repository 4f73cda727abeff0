"""Where Celery looks for this app's tasks."""

from scheduling.imports.uploads import delete_abandoned_uploads
from scheduling.jobs import resend_waiting_jobs, run_job

__all__ = ["delete_abandoned_uploads", "resend_waiting_jobs", "run_job"]
