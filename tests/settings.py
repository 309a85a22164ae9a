"""The real settings, in a home folder that lasts as long as the tests."""

import atexit
import os
import shutil
import tempfile

from inference.home import home
from reviewapp.site import create_home

# One download of the model, and one compilation of the kernels, serve every run.
os.environ.setdefault("SEGJURY_MODELS", str(home() / "models"))
os.environ.setdefault("NUMBA_CACHE_DIR", str(home() / "cache" / "numba"))

os.environ["SEGJURY_HOME"] = tempfile.mkdtemp(prefix="segjury-tests-")
atexit.register(shutil.rmtree, os.environ["SEGJURY_HOME"], ignore_errors=True)
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright runs an event loop beside the tests
for name in ("SEGJURY_BROKER_URL", "SEGJURY_URL", "SEGJURY_EMAIL_URL"):
    os.environ.pop(name, None)
create_home()

from reviewapp.settings import *  # noqa: E402, F403
from reviewapp.settings import DATABASES, HOME, INSTALLED_APPS  # noqa: E402

INSTALLED_APPS = [*INSTALLED_APPS, "tests.flushing"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
DATABASES["default"]["CONN_MAX_AGE"] = 0
if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["TEST"] = {"NAME": HOME / "test.sqlite3"}  # a file, as threads share it
