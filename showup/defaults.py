"""The apps' settings. A project's own come first, and then the environment's."""

import os
from datetime import timedelta
from ipaddress import ip_network

import environ
from django.core.exceptions import ImproperlyConfigured

env = environ.Env()

# The optional parts that `add_showup` was asked for.
SHOWUP_PARTS: list[str] = []
PUBLIC_URL = (env.str("PUBLIC_URL", "") or "http://127.0.0.1:8000").rstrip("/")
# Messages can name a patient, so they stay out of cookies.
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
# Erased patients are recognised by these. Unlike Django's fallbacks, they vouch for no password
# link or session, so one that has leaked can stay. `env` would misread a key that starts with $.
FORMER_SECRET_KEYS = os.environ.get("FORMER_SECRET_KEYS", "").split()
# With none, there is no /metrics.
METRICS_TOKEN = env.str("METRICS_TOKEN", "")

TICK_SECONDS = env.int("TICK_SECONDS", 60)
CHORES_ARE_PROMPTED = True
CELERY_BEAT_SCHEDULE = {
    "start due runs": {"task": "interventions.tasks.tick", "schedule": TICK_SECONDS},
    "retrain monthly": {"task": "interventions.tasks.retrain_if_due", "schedule": TICK_SECONDS},
    "monitor": {"task": "interventions.tasks.monitor_if_due", "schedule": TICK_SECONDS},
}

# Watched folders are confined to this one. With none, nothing is watched.
WATCHED_ROOT = env.str("WATCHED_ROOT", "")

EMAIL_IS_SET_UP = False
EMAIL_TIMEOUT = TWILIO_TIMEOUT = 20
TWILIO_AUTH_TOKEN = env.str("TWILIO_AUTH_TOKEN", "")
TWILIO_URL = env.str("TWILIO_URL", "https://api.twilio.com")

WEBHOOK_ALLOWED_NETWORKS = [
    ip_network(network.strip()) for network in env.list("WEBHOOK_ALLOWED_NETWORKS", default=[])
]
WEBHOOK_ALLOW_HTTP = env.bool("WEBHOOK_ALLOW_HTTP", False)

# Asked only about clinics that have been given coordinates.
OPEN_METEO_URL = env.str("OPEN_METEO_URL", "https://api.open-meteo.com/v1/forecast")
OPEN_METEO_HISTORY_URL = env.str(
    "OPEN_METEO_HISTORY_URL", "https://previous-runs-api.open-meteo.com/v1/forecast"
)
OPEN_METEO_KEY = env.str("OPEN_METEO_KEY", "")

# The rest are for `accounts`.
IDLE_MINUTES = env.int("IDLE_MINUTES", 15)
if not 2 <= IDLE_MINUTES <= 720:
    raise ImproperlyConfigured("IDLE_MINUTES must be from 2 to 720.")
REQUIRE_TWO_FACTOR = True
OTP_TOTP_ISSUER = "Showup"
# Never by address alone: a whole hospital arrives from its proxy's.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = AXES_VERBOSE = False
# It stores the form that came with a wrong password.
AXES_SENSITIVE_PARAMETERS = ["username", "ip_address", "new_password1", "new_password2", "code"]
AXES_LOCKOUT_TEMPLATE = "accounts/locked_out.html"
