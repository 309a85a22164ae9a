"""The site's home folder: its secrets, and making it ready for use."""

import gc
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from inference.home import home
from reviewapp.errors import Refusal

SECRETS = ("session", "patient", "second-factor")


def read_secret(name: str) -> str:
    """Empty until `prepare_site` has run, so that importing the settings creates nothing."""
    path = home() / "secrets" / name
    return path.read_text() if path.exists() else ""


def create_home() -> None:
    for folder in (home(), home() / "secrets", home() / "staging", home() / "staging/incoming"):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in SECRETS:
        if not read_secret(name):
            with (home() / "secrets" / name).open("w") as file:
                file.write(secrets.token_urlsafe(48))
                file.flush()
                os.fsync(file.fileno())


def restore_mark() -> Path:
    return home() / "restoring"


def require_no_restore() -> None:
    if restore_mark().exists():
        raise Refusal(
            f"{home()}: a restore is under way here, or was cut off. If it was, empty this folder, "
            "the database and the place for stored files, and restore again."
        )


@contextmanager
def loading() -> Iterator[None]:
    """Modules last as long as the process, so the collector need not stop it to look at them."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def load_django() -> None:
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "reviewapp.settings"
    with loading():
        django.setup()


def prepare_site() -> None:
    """Create the home folder if it is new, load Django and bring the database up to date."""
    from django.core.management import call_command

    os.umask(0o077)  # everything below is patient data or a secret
    home().mkdir(parents=True, exist_ok=True)
    with FileLock(home() / "setup.lock"):
        require_no_restore()
        create_home()
        load_django()
        call_command("migrate", verbosity=0, skip_checks=True)
