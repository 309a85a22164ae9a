"""Django's settings. docs/running.md lists the environment variables."""

import hashlib
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext
import environ

from inference.home import home
from reviewapp.site import read_secret

django_stubs_ext.monkeypatch()
env = environ.Env()

VERSION = version("segjury")
HOME = home()
PACKAGE = Path(__file__).parent
# A wheel carries the pages inside the package; a checkout keeps them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

SECRET_KEY = read_secret("session")
PATIENT_KEY = read_secret("patient")

SITE_URL = env.str("SEGJURY_URL", "").rstrip("/")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if SITE_URL:
    ALLOWED_HOSTS.append(urlsplit(SITE_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    ALLAUTH_TRUSTED_PROXY_COUNT = 1

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "rest_framework",
    "drf_spectacular",
    "reviewapp.audit",
    "reviewapp.accounts",
    "reviewapp.jobs",
    "reviewapp.studies",
    "reviewapp.cases",
    "reviewapp.imports",
    "reviewapp.allocation",
    "reviewapp.reading",
    "reviewapp.corrections",
    "reviewapp.reports",
    "reviewapp.coordination",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "reviewapp.web.middleware.PrivateResponses",
    "reviewapp.web.middleware.BodyLimit",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
ROOT_URLCONF = "reviewapp.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "OPTIONS": {"context_processors": ["django.template.context_processors.request"]},
    }
]
USE_I18N = False
TIME_ZONE = env.str("SEGJURY_TIME_ZONE", "UTC")
LANGUAGE_CODE = "en-gb"

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
if env.str("SEGJURY_DATABASE_URL", ""):
    database = env.db_url("SEGJURY_DATABASE_URL")
else:
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "segjury.sqlite3"}
if "sqlite" in database["ENGINE"]:
    database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",  # writers queue up instead of failing
        "timeout": 20,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
DATABASES = {"default": {**database, "CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}}
BROKER_URL = env.str("SEGJURY_BROKER_URL", "")

STORAGES = {
    "default": {
        "BACKEND": "reviewapp.cases.storage.DurableStorage",
        "OPTIONS": {"location": HOME / "files"},
    },
    "staging": {
        "BACKEND": "reviewapp.cases.storage.DurableStorage",
        "OPTIONS": {"location": HOME / "staging"},
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
DATA_UPLOAD_MAX_MEMORY_SIZE = None  # BodyLimit sets it for each view
FILE_UPLOAD_TEMP_DIR = HOME / "staging" / "incoming"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700

STATICFILES_DIRS = [ASSETS / "static", ("js", ASSETS / "frontend")]
# The prefix changes with the files, so browsers may keep them for good and imports need no rewrite.
_assets = sorted([*ASSETS.glob("static/**/*.*"), *ASSETS.glob("frontend/**/*.js")])
STATIC_URL = f"/static/{hashlib.sha256(b''.join(map(Path.read_bytes, _assets))).hexdigest()[:10]}/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 365 * 24 * 3600

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.Argon2PasswordHasher"]
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 12},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
SESSION_COOKIE_AGE = 12 * 3600
CSRF_FAILURE_VIEW = "reviewapp.web.views.stale_form"
ACCOUNT_ADAPTER = "reviewapp.accounts.adapter.InvitationOnly"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = False
ACCOUNT_PRESERVE_USERNAME_CASING = False

MAIL_CONFIGURED = bool(env.str("SEGJURY_EMAIL_URL", ""))
if MAIL_CONFIGURED:
    vars().update(env.email_url("SEGJURY_EMAIL_URL"))
DEFAULT_FROM_EMAIL = env.str("SEGJURY_EMAIL_FROM", "segjury@localhost")
EMAIL_TIMEOUT = 10

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "reviewapp.accounts.tokens.BearerToken",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "reviewapp.web.api.OneRepresentation",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "reviewapp.web.api.one_line_error",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "SegJury",
    "DESCRIPTION": "Blinded clinical review of liver segmentations.",
    "VERSION": VERSION,
    "COMPONENT_SPLIT_REQUEST": True,
    "SCHEMA_PATH_PREFIX": "/api/",
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "POSTPROCESSING_HOOKS": [],  # choices stay inline: several fields share a name
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # Django's warnings about refused requests quote the URL, and URLs hold tokens.
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
