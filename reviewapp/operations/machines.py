"""Making sure that a machine is one of this site's: the same schema, keys, files and presets."""

import hashlib
import logging
from contextlib import suppress
from functools import cache

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import Storage, default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from inference.errors import ImagingError
from inference.files import replacing
from inference.levelset.library import find_preset, preset_names, presets_folder
from inference.levelset.presets import PRESETS
from reviewapp.cases.models import Case, SiteFact
from reviewapp.cases.storage import staging
from reviewapp.errors import Refusal
from reviewapp.site import read_secret

LASTING_KEYS = ("patient", "second-factor")  # a new session key only signs everyone out
PRESET = "preset "

log = logging.getLogger(__name__)


@cache
def _known_migrations() -> frozenset[tuple[str, str]]:
    on_disk = MigrationLoader(None).disk_migrations
    return frozenset(on_disk).union(*(each.replaces for each in on_disk.values()))


def require_known_schema() -> None:
    if set(MigrationRecorder(connection).applied_migrations()) - _known_migrations():
        raise Refusal("The database was upgraded by a newer SegJury. Upgrade this machine too.")


def require_current_schema() -> None:
    require_known_schema()
    if _known_migrations() - set(MigrationRecorder(connection).applied_migrations()):
        raise Refusal("The database is not ready for this version. Start `segjury serve` first.")


def _fingerprint(key: str) -> str:
    return hashlib.sha256(read_secret(key).encode()).hexdigest()[:32]


def require_site_keys() -> None:
    for fact in SiteFact.objects.filter(name__in=[f"key {key}" for key in LASTING_KEYS]):
        if fact.value != _fingerprint(fact.name.removeprefix("key ")):
            raise Refusal(
                f"{settings.HOME / 'secrets'}: these are not this site's keys. "
                "Copy that folder from the site's first machine, or from its backup."
            )


def _marker() -> str:
    """An empty file of this name tells the site's stores from a folder that is not mounted."""
    return f"site-{_fingerprint('patient')[:16]}"


def _shared_stores() -> dict[str, Storage]:
    if settings.FILES_ELSEWHERE:
        return {"SEGJURY_FILES_URL": default_storage, "SEGJURY_STAGING_URL": staging()}
    return {"SEGJURY_FILES_URL": default_storage} if settings.BROKER_URL else {}


def _not_ours(variable: str) -> Refusal:
    return Refusal(f"This machine does not see the site's files. Check {variable}.")


def _is_marked(variable: str, store: Storage, mark: bool = False) -> bool:
    try:
        with suppress(FileNotFoundError), store.open(_marker()):
            return True
        return mark and bool(store.save(_marker(), ContentFile(b"")))
    except OSError as error:
        raise Refusal(f"{variable}: {error.strerror}.") from None


def require_site_files() -> None:
    """A store without the marker is new, or was moved or restored: it must hold the scans."""
    variable = "SEGJURY_FILES_URL"
    if _shared_stores() and not _is_marked(variable, default_storage):
        latest = Case.objects.exclude(folder="").order_by("-pk")[:20]
        if latest and not any(default_storage.exists(case.image_file) for case in latest):
            raise _not_ours(variable)


def found_site() -> None:
    """The first web app to start says which keys and stores are the site's."""
    for key in LASTING_KEYS:
        SiteFact.objects.get_or_create(name=f"key {key}", defaults={"value": _fingerprint(key)})
    require_site_keys()
    for variable, store in _shared_stores().items():
        _is_marked(variable, store, mark=True)
    keep_in_step()


def join_site() -> None:
    """A worker changes nothing of what the web app has founded."""
    require_current_schema()
    if not SiteFact.objects.exists():
        raise Refusal("This site has not run yet. Start `segjury serve` first.")
    require_site_keys()
    for variable, store in _shared_stores().items():
        if not _is_marked(variable, store):
            raise _not_ours(variable)
    keep_in_step()


def keep_in_step() -> None:
    """Called every few seconds for as long as the process runs."""
    require_known_schema()
    if settings.BROKER_URL:
        _share_presets()


def _share_presets() -> None:
    """A name means the same on every machine: what was first saved under it."""
    facts = SiteFact.objects.filter(name__startswith=PRESET)
    shared = {fact.name.removeprefix(PRESET): fact.value.encode() for fact in facts}
    for name in set(preset_names()) - set(PRESETS) - set(shared):
        with suppress(ImagingError):
            find_preset(name)
            text = (presets_folder() / f"{name}.json").read_bytes().decode()
            SiteFact.objects.get_or_create(name=PRESET + name, defaults={"value": text})
    for name, content in shared.items():
        path = presets_folder() / f"{name}.json"
        if path.exists() and path.read_bytes() != content:
            log.warning("The site has another preset %s. This machine's is set aside.", name)
            path.replace(path.with_suffix(".set-aside"))
        if not path.exists():
            presets_folder().mkdir(exist_ok=True)
            with replacing(path) as file:
                file.write(content)
