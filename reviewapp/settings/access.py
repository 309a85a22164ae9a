"""Signing in, and the API."""

import hashlib
from urllib.parse import urlsplit

from reviewapp.errors import Refusal
from reviewapp.settings.base import HOME, VERSION, env
from reviewapp.settings.database import DATABASES
from reviewapp.site import read_secret

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
PASSWORD_HASHERS = ["reviewapp.accounts.backends.Argon2"]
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
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
_idle_minutes = env.str("SEGJURY_IDLE_MINUTES", "").strip() or "30"
if not _idle_minutes.isdecimal() or not 5 <= int(_idle_minutes) <= 720:
    raise Refusal("SEGJURY_IDLE_MINUTES must be a whole number from 5 to 720.")
IDLE_SECONDS = 60 * int(_idle_minutes)
CSRF_FAILURE_VIEW = "reviewapp.web.views.stale_form"
ACCOUNT_ADAPTER = "reviewapp.accounts.adapter.InvitationOnly"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = False
ACCOUNT_PRESERVE_USERNAME_CASING = False
ACCOUNT_REAUTHENTICATION_TIMEOUT = 600

# For each account. The limits for an address are in accounts/limits.py.
ACCOUNT_RATE_LIMITS = {"login": None, "login_failed": "5/5m/key,100/d/key"}
# The limits and the used codes, which every web process must share. SQLite means one machine, and
# one writer, whom the answers need.
if "sqlite" in DATABASES["default"]["ENGINE"]:
    _backend, _location = "reviewapp.accounts.backends.SharedFiles", str(HOME / "cache" / "limits")
else:
    _backend, _location = "django.core.cache.backends.db.DatabaseCache", "cache"
CACHES = {
    "default": {"BACKEND": _backend, "LOCATION": _location, "OPTIONS": {"MAX_ENTRIES": 10_000}},
    "memory": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
}

SECOND_FACTOR_KEY = read_secret("second-factor")
MFA_ADAPTER = "reviewapp.accounts.second_factor.EncryptedSecrets"
MFA_TOTP_TOLERANCE = 1
MFA_RECOVERY_CODE_DIGITS = 10
MFA_RECOVERY_CODES_SHOW_ONCE = True

_issuer = env.str("SEGJURY_OIDC_ISSUER", "").strip().rstrip("/")
OIDC_ID = hashlib.sha256(_issuer.encode()).hexdigest()[:16]
OIDC_NAME = env.str("SEGJURY_OIDC_NAME", "") or "your hospital’s sign-in"
SOCIALACCOUNT_ADAPTER = "reviewapp.accounts.single_sign_on.LinkedOnly"
SOCIALACCOUNT_REAUTHENTICATION_REQUIRED = True
SOCIALACCOUNT_PROVIDERS = {}
if _issuer:
    _loopback = ("127.0.0.1", "localhost", "::1")
    if not (_issuer.startswith("https://") or urlsplit(_issuer).hostname in _loopback):
        raise Refusal("SEGJURY_OIDC_ISSUER must start with https://.")
    _app = {
        "provider_id": OIDC_ID,
        "client_id": env.str("SEGJURY_OIDC_CLIENT_ID", ""),
        "secret": env.str("SEGJURY_OIDC_CLIENT_SECRET", ""),
        "settings": {"server_url": _issuer, "oauth_pkce_enabled": True},
    }
    if not (_app["client_id"] and _app["secret"]):
        raise Refusal("Single sign-on needs SEGJURY_OIDC_CLIENT_ID and SEGJURY_OIDC_CLIENT_SECRET.")
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {"APPS": [_app]}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "reviewapp.accounts.tokens.BearerToken",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "reviewapp.web.negotiation.OneRepresentation",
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
