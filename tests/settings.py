"""SQLite unless DATABASE_URL is set. Tasks run in process either way."""

import atexit
import os
import shutil
import tempfile

os.environ["DATA_DIR"] = tempfile.mkdtemp(prefix="showup-tests-")
atexit.register(shutil.rmtree, os.environ["DATA_DIR"], ignore_errors=True)
os.environ.update(SECRET_KEY="only for tests", ALLOWED_HOSTS="localhost,127.0.0.1", TIME_ZONE="UTC")
# The tests already run on every core, and idle maths threads spin.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

from config.settings import *  # noqa: E402, F403
from config.settings import DATA_DIR, DATABASES, PRODUCTION  # noqa: E402

DATABASES["default"]["CONN_MAX_AGE"] = 0
# A file, because threads can't share SQLite's in-memory database as they share a real one.
DATABASES["default"]["TEST"] = {
    "NAME": f"test_showup_{os.getpid()}" if PRODUCTION else str(DATA_DIR / "test.sqlite3")
}
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = False
CELERY_TASK_ALWAYS_EAGER = CELERY_TASK_EAGER_PROPAGATES = True
# A thread would outlive the test that woke it.
CHORES_ARE_PROMPTED = False
OPEN_METEO_URL = OPEN_METEO_HISTORY_URL = TWILIO_URL = "unset"
TWILIO_AUTH_TOKEN = ""
EMAIL_IS_SET_UP = REQUIRE_TWO_FACTOR = False
# Tests move the clock by days.
IDLE_MINUTES, SESSION_COOKIE_AGE = 10**7, 10**9
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise every test client lists every static file.
WHITENOISE_AUTOREFRESH = True
