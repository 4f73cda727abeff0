"""One module for both set-ups: embedded by default, production when DATABASE_URL is set."""

from datetime import timedelta
from ipaddress import ip_network
from pathlib import Path

import environ
from csp.constants import NONE, SELF, UNSAFE_EVAL, UNSAFE_INLINE
from django.core.exceptions import ImproperlyConfigured

from config import embedded, theme

env = environ.Env()
BASE_DIR = Path(__file__).resolve().parent.parent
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
    SECRET_KEY = env.str("SECRET_KEY", "") or embedded.secret_key(DATA_DIR)
    ALLOWED_HOSTS = env.list("ALLOWED_HOSTS", default=["localhost", "127.0.0.1", "[::1]"])
    DATABASES = {"default": embedded.database(DATA_DIR)}
    USUAL_URL = "http://127.0.0.1:8000"
PUBLIC_URL = (env.str("PUBLIC_URL", "") or USUAL_URL).rstrip("/")

INSTALLED_APPS = [
    "unfold",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "csp",
    "django_otp",
    "django_otp.plugins.otp_static",
    "django_otp.plugins.otp_totp",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
    "scheduling",
    "risk",
    "interventions",
    "interventions.self_service",
    "accounts",
    "privacy",
]
MIDDLEWARE = [
    "config.health.answer_health_checks",
    "django.middleware.security.SecurityMiddleware",
    "scheduling.api.middleware.answer_partners_in_json",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_otp.middleware.OTPMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "accounts.middleware.guard_staff_pages",
    "axes.middleware.AxesMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "libraries": {"menu": "config.menu"},
        },
    }
]
ROOT_URLCONF = "config.urls"
WSGI_APPLICATION = "config.wsgi.application"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
LANGUAGE_CODE = "en-gb"
FORMAT_MODULE_PATH = "config.formats"
TIME_ZONE = env.str("TIME_ZONE", "UTC")
UNFOLD = theme.UNFOLD

# Served straight from the apps, so that no set-up needs collectstatic.
STATIC_URL = "static/"
WHITENOISE_USE_FINDERS = True

LOGIN_URL = LOGOUT_REDIRECT_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
SESSION_COOKIE_AGE = 12 * 3600
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
IDLE_MINUTES = env.int("IDLE_MINUTES", 15)
if not 2 <= IDLE_MINUTES <= 720:
    raise ImproperlyConfigured("IDLE_MINUTES must be from 2 to 720.")
REQUIRE_TWO_FACTOR = PRODUCTION
if asked := env.str("REQUIRE_TWO_FACTOR", "").lower():
    # A mistyped value must not turn it off.
    REQUIRE_TWO_FACTOR = asked not in ("no", "false", "off", "0")
OTP_TOTP_ISSUER = "Showup"
# Messages can name a patient, so they stay out of cookies.
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
VALIDATOR = "django.contrib.auth.password_validation.{}Validator"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": VALIDATOR.format("MinimumLength"), "OPTIONS": {"min_length": 12}},
    {"NAME": VALIDATOR.format("UserAttributeSimilarity")},
    {"NAME": VALIDATOR.format("CommonPassword")},
    {"NAME": VALIDATOR.format("NumericPassword")},
]
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
# Never by address alone: a whole hospital arrives from its proxy's.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = AXES_VERBOSE = False
# It stores the form that came with a wrong password.
AXES_SENSITIVE_PARAMETERS = ["username", "ip_address", "new_password1", "new_password2", "code"]
AXES_LOCKOUT_TEMPLATE = "accounts/locked_out.html"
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

SPECTACULAR_SETTINGS = {
    "TITLE": "Showup",
    "DESCRIPTION": "Send appointments and their outcomes. Read each visit's risk of being missed.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "POSTPROCESSING_HOOKS": [],
    "SORT_OPERATIONS": False,
}
REST_FRAMEWORK = {
    "DEFAULT_SCHEMA_CLASS": "scheduling.api.schema.WithScopesAndErrors",
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAdminUser"],
}

CELERY_TASK_ALWAYS_EAGER = not env.str("REDIS_URL", "")
CELERY_BROKER_URL = env.str("REDIS_URL", "") or "memory://localhost"
CELERY_TASK_DEFAULT_QUEUE = env.str("QUEUE_NAME", "showup")
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_MAX_MEMORY_PER_CHILD = 1_000_000  # KiB. Hands back what training borrowed.
TICK_SECONDS = env.int("TICK_SECONDS", 60)
CHORES_ARE_PROMPTED = True
CELERY_BEAT_SCHEDULE = {
    "start due runs": {"task": "interventions.tasks.tick", "schedule": TICK_SECONDS},
    "retrain monthly": {"task": "interventions.tasks.retrain_if_due", "schedule": TICK_SECONDS},
    "monitor": {"task": "interventions.tasks.monitor_if_due", "schedule": TICK_SECONDS},
}

# Watched folders are confined to this one. With none, nothing is watched.
WATCHED_ROOT = env.str("WATCHED_ROOT", "")

EMAIL_IS_SET_UP = bool(env.str("EMAIL_URL", ""))
if EMAIL_IS_SET_UP:
    vars().update(env.email())
    DEFAULT_FROM_EMAIL = env.str("EMAIL_FROM")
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

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "config.logs.WithoutPatientData",
            "format": "%(asctime)s %(levelname)s %(name)s %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Failed logins are in the audit log.
        "axes": {"level": "ERROR"},
        # runserver would log every address, with its search terms and secret links.
        "django.server": {"level": "CRITICAL"},
    },
}
