from celery import Celery

app = Celery("showup")
# Otherwise every thread but this one gets an app with no settings.
app.set_default()
app.config_from_object("django.conf:settings", namespace="CELERY")
# However long Redis is away, a worker waits for it.
app.add_defaults({"broker_connection_max_retries": None})
app.autodiscover_tasks()
