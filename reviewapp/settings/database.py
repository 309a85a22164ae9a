"""The database and the broker."""

from reviewapp.errors import Refusal
from reviewapp.settings.base import HOME, env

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
else:
    database["OPTIONS"] = {"connect_timeout": 10, **database.get("OPTIONS", {})}
DATABASES = {"default": {**database, "CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}}
BROKER_URL = env.str("SEGJURY_BROKER_URL", "")

# How long a worker may be silent before its job goes to another.
_lease = env.str("SEGJURY_LEASE_SECONDS", "").strip() or "60"
if not (_lease.isdecimal() and 3 <= int(_lease) <= 3600):
    raise Refusal("SEGJURY_LEASE_SECONDS must be a whole number from 3 to 3600.")
LEASE_SECONDS = int(_lease)
