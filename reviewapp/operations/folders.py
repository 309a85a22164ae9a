"""Which stored folders the database refers to, and removing those that it does not."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from django.core.files.storage import default_storage
from django.utils import timezone

from reviewapp.audit.models import Entry
from reviewapp.cases.models import Case, Mask, case_code
from reviewapp.cases.storage import delete_folder

ORPHANS_KEPT = timedelta(hours=24)


class Folder(NamedTuple):
    name: str
    checksum: str
    study: int
    number: int

    def __str__(self) -> str:
        return f"Study {self.study}, {case_code(self.number)}: the stored folder {self.name}"


def referred_to() -> list[Folder]:
    """One that several studies share is listed once."""
    scans = Case.objects.values_list("folder", "checksum", "study", "number")
    masks = Mask.objects.values_list("folder", "checksum", "case__study", "case__number")
    found: dict[str, Folder] = {}
    for rows in (scans, masks):
        for row in rows.exclude(folder="").order_by("pk").iterator():
            found.setdefault(row[0], Folder(*row))
    return list(found.values())


def in_use(name: str) -> bool:
    return Mask.objects.filter(folder=name).exists() or Case.objects.filter(folder=name).exists()


def listing(name: str) -> tuple[list[str], list[str]]:
    """Its folders and its files. In a bucket, a missing folder is an empty one."""
    try:
        return default_storage.listdir(name)
    except FileNotFoundError:
        return [], []


def stored() -> Iterator[str]:
    for kind in ("scans", "masks"):
        yield from (f"{kind}/{name}" for name in listing(kind)[0])


def remove_orphans() -> None:
    """Remove what killed workers left. A worker at work has written within the day.

    Files older than the database are not its own: a site started by mistake on a new database must
    not take every scan for an orphan.
    """
    begun = Entry.objects.order_by("pk").values_list("at", flat=True).first()
    if begun is None:
        return
    for name in set(stored()) - {folder.name for folder in referred_to()}:
        with suppress(FileNotFoundError):
            paths = [f"{name}/{file}" for file in listing(name)[1]] or [name]
            written = max(map(default_storage.get_modified_time, paths))
            if begun < written < timezone.now() - ORPHANS_KEPT and not in_use(name):
                delete_folder(name)
