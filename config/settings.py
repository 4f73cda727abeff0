"""One module for both set-ups: embedded by default, production when DATABASE_URL is set."""

from pathlib import Path

import environ
from csp.constants import NONE, SELF, UNSAFE_EVAL, UNSAFE_INLINE
from django.core.exceptions import ImproperlyConfigured

from showup import defaults
from showup.defaults import *  # noqa: F403
from showup.logs import log_settings
from showup.project import add_showup

from . import embedded

env = environ.Env()
DATA_DIR = Path(env.str("DATA_DIR", "var")).resolve()
PRODUCTION = bool(env.str("DATABASE_URL", ""))
DEBUG = False

if PRODUCTION:
    if missing := [name for name in ("SECRET_KEY", "ALLOWED_HOSTS") if not env.str(name, "")]:
        raise ImproperlyConfigured(f"DATABASE_URL is set, so set {' and '.join(missing)} too.")
    SECRET_KEY = env.str("SECRET_KEY")
    ALLOWED_HOSTS = env.list("ALLOWED_HOSTS")
    DATABASES = {"default": env.db() | {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}}
    if "postgresql" not in DATABASES["default"]["ENGINE"]:
        raise ImproperlyConfigured("DATABASE_URL must be a postgres:// address, or be unset.")
    # Compiling the eligibility query takes a hundred times longer than running it. And at the
    # cost of a spinning disk, each chunk of an import would scan the whole diary for its ids.
    TUNING = "-c jit=off -c random_page_cost=1.1"
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("options", TUNING)
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    USUAL_URL = f"https://{ALLOWED_HOSTS[0].lstrip('.')}"
else:
    DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    SECRET_KEY, *replaced = embedded.secret_keys(DATA_DIR, env.str("SECRET_KEY", ""))
    FORMER_SECRET_KEYS = [*defaults.FORMER_SECRET_KEYS, *replaced]
    ALLOWED_HOSTS = env.list("ALLOWED_HOSTS", default=["localhost", "127.0.0.1", "[::1]"])
    DATABASES = {"default": embedded.database(DATA_DIR)}
    USUAL_URL = "http://127.0.0.1:8000"
PUBLIC_URL = (env.str("PUBLIC_URL", "") or USUAL_URL).rstrip("/")

INSTALLED_APPS = [
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "csp",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [Path(__file__).parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
ROOT_URLCONF = f"{__package__}.urls"
WSGI_APPLICATION = f"{__package__}.wsgi.application"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
LANGUAGE_CODE = "en-gb"
FORMAT_MODULE_PATH = f"{__package__}.formats"
TIME_ZONE = env.str("TIME_ZONE", "UTC")

# Served straight from the apps, so that no set-up needs collectstatic.
STATIC_URL = "static/"
WHITENOISE_USE_FINDERS = True

LOGIN_URL = LOGOUT_REDIRECT_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
SESSION_COOKIE_AGE = 12 * 3600
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
REQUIRE_TWO_FACTOR = PRODUCTION
if asked := env.str("REQUIRE_TWO_FACTOR", "").lower():
    # A mistyped value must not turn it off.
    REQUIRE_TWO_FACTOR = asked not in ("no", "false", "off", "0")
VALIDATOR = "django.contrib.auth.password_validation.{}Validator"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": VALIDATOR.format("MinimumLength"), "OPTIONS": {"min_length": 12}},
    {"NAME": VALIDATOR.format("UserAttributeSimilarity")},
    {"NAME": VALIDATOR.format("CommonPassword")},
    {"NAME": VALIDATOR.format("NumericPassword")},
]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        # The theme's Alpine.js evaluates attributes. Inline scripts stay forbidden.
        "script-src": [SELF, UNSAFE_EVAL],
        "style-src": [SELF, UNSAFE_INLINE],
        "img-src": [SELF, "data:"],
        "form-action": [SELF],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
        "object-src": [NONE],
    }
}

CELERY_TASK_ALWAYS_EAGER = not env.str("REDIS_URL", "")
CELERY_BROKER_URL = env.str("REDIS_URL", "") or "memory://localhost"
CELERY_TASK_DEFAULT_QUEUE = env.str("QUEUE_NAME", "showup")
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_MAX_MEMORY_PER_CHILD = 1_000_000  # KiB. Hands back what training borrowed.
EMAIL_IS_SET_UP = bool(env.str("EMAIL_URL", ""))
if EMAIL_IS_SET_UP:
    vars().update(env.email())
    DEFAULT_FROM_EMAIL = env.str("EMAIL_FROM")
LOG_FORMAT = env.str("LOG_FORMAT", "") or ("json" if PRODUCTION else "text")
if LOG_FORMAT not in ("json", "text"):
    raise ImproperlyConfigured("LOG_FORMAT must be json or text.")
LOGGING = log_settings(as_json=LOG_FORMAT == "json")

add_showup(vars(), accounts=True, privacy=True, operations=True)
