"""The home folder, the secrets, the pages and mail."""

import hashlib
from importlib.metadata import version
from pathlib import Path
from zoneinfo import ZoneInfo

import django_stubs_ext
import environ

from inference.home import home
from reviewapp.errors import Refusal
from reviewapp.site import read_secret

django_stubs_ext.monkeypatch()
env = environ.Env()

VERSION = version("segjury")
HOME = home()
PACKAGE = Path(__file__).parents[1]
# A wheel carries the pages inside the package; a checkout keeps them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

SECRET_KEY = read_secret("session")
PATIENT_KEY = read_secret("patient")

ROOT_URLCONF = "reviewapp.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "OPTIONS": {"context_processors": ["django.template.context_processors.request"]},
    }
]
USE_I18N = False
TIME_ZONE = env.str("SEGJURY_TIME_ZONE", "") or "UTC"
try:
    ZoneInfo(TIME_ZONE)
except (KeyError, ValueError, OSError):
    raise Refusal("SEGJURY_TIME_ZONE must be a name such as Europe/Brussels.") from None
LANGUAGE_CODE = "en-gb"

STATICFILES_DIRS = [ASSETS / "static", ("js", ASSETS / "frontend")]
# The prefix changes with the files, so browsers may keep them for good and imports need no rewrite.
_assets = sorted([*ASSETS.glob("static/**/*.*"), *ASSETS.glob("frontend/**/*.js")])
STATIC_URL = f"/static/{hashlib.sha256(b''.join(map(Path.read_bytes, _assets))).hexdigest()[:10]}/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 365 * 24 * 3600

MAIL_CONFIGURED = bool(env.str("SEGJURY_EMAIL_URL", ""))
if MAIL_CONFIGURED:
    vars().update(env.email_url("SEGJURY_EMAIL_URL"))
DEFAULT_FROM_EMAIL = env.str("SEGJURY_EMAIL_FROM", "") or "segjury@localhost"
EMAIL_TIMEOUT = 10
