"""The database and the broker."""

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
DATABASES = {"default": {**database, "CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}}
BROKER_URL = env.str("SEGJURY_BROKER_URL", "")
