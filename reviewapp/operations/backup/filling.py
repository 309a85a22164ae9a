"""The database and the stored files of a site that is being restored."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from io import BytesIO
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import DataError, IntegrityError, connection, transaction
from django.db.models import F
from django.utils import timezone

from inference.errors import ImagingError
from inference.networks.folders import installed_card, installed_models
from reviewapp.audit import services as audit
from reviewapp.cases.models import Step
from reviewapp.cases.preview import request_preview
from reviewapp.cases.storage import delete_folder
from reviewapp.errors import Refusal
from reviewapp.imports.models import Import
from reviewapp.jobs.models import Job
from reviewapp.jobs.registry import BATCH
from reviewapp.operations import folders
from reviewapp.operations.backup import tables
from reviewapp.operations.backup.archives import CHUNK_BYTES, DAMAGED, ArchiveError, Member
from reviewapp.studies.models import Study

NOT_BACKED_UP = "its upload had not been read when the site was backed up. Upload it again."
_WRITERS = 8  # each mostly waits for the disk or the bucket
_IN_MEMORY_BYTES = 32 * 2**20


class NewSite:
    def __init__(self, loader: tables.Loader, pool: ThreadPoolExecutor) -> None:
        self.notices: list[str] = []
        self.folders: set[str] = set()
        self._loader, self._pool = loader, pool
        self._saves: deque[tuple[Future[None], int]] = deque()

    def take(self, member: Member) -> None:
        if member.name.startswith("database/"):
            self._loader.load(member.name, BytesIO(member.read(tables.LARGEST_PART_BYTES)))
        elif member.name.startswith("files/"):
            name = member.name.removeprefix("files/")
            self.folders.add(name.rpartition("/")[0])
            scratch = str(settings.FILE_UPLOAD_TEMP_DIR)
            held = SpooledTemporaryFile(_IN_MEMORY_BYTES, dir=scratch)  # noqa: SIM115
            for chunk in member.chunks():
                held.write(chunk)
            self._saves.append((self._pool.submit(_save, name, held), member.size))
            while len(self._saves) > 64 or sum(size for _, size in self._saves) > _IN_MEMORY_BYTES:
                self._saves.popleft()[0].result()
        else:
            raise ArchiveError(f"{DAMAGED}: {member.name} is out of its place")

    def await_saves(self) -> None:
        for save, _ in self._saves:
            save.result()

    def remove_files(self) -> None:
        for folder in self.folders:
            delete_folder(folder)


def _save(name: str, content: IO[bytes]) -> None:
    try:
        with content:
            content.seek(0)
            file = File(content)
            file.DEFAULT_CHUNK_SIZE = CHUNK_BYTES
            default_storage.save(name, file)
    except OSError as error:
        raise Refusal(f"The stored file {name} cannot be written: {error.strerror}.") from None


@contextmanager
def filling_site(manifest: dict[str, Any], undo: ExitStack) -> Iterator[NewSite]:
    """The block gives it the archive's members. It is then brought up to this release."""
    on_sqlite = connection.vendor == "sqlite"
    _require_empty(undo)
    loader = tables.Loader(manifest["migrations"])
    # SQLite cannot migrate within a transaction, but its file can be removed.
    with nullcontext() if on_sqlite else transaction.atomic(), ThreadPoolExecutor(_WRITERS) as pool:
        site = NewSite(loader, pool)
        undo.callback(site.remove_files)
        loader.create_tables()
        try:
            with transaction.atomic():
                loader.clear()
                yield site
                site.await_saves()
                loader.finish(manifest["last_keys"])
        except (DataError, IntegrityError) as error:
            raise ArchiveError(f"the database refuses it: {str(error).splitlines()[0]}") from None
    if not on_sqlite:
        undo.callback(tables.drop_all)
    call_command("migrate", verbosity=0, skip_checks=True)
    with transaction.atomic():
        site.notices += [*_settle_uploads(), *_unusable_models()]
        _settle_jobs()
        audit.record(None, "restored", made_at=manifest["made_at"], head=manifest["head"])


def _require_empty(undo: ExitStack) -> None:
    if any(folders.stored()):
        raise Refusal("The place for stored files holds scans already. Restore into an empty one.")
    name = connection.settings_dict["NAME"]
    if connection.vendor != "sqlite":
        if connection.introspection.table_names():
            raise Refusal(f"The database {name} is not empty. Restore into a new one.")
        return
    paths = [Path(f"{name}{suffix}") for suffix in ("", "-wal", "-shm")]
    if any(path.exists() for path in paths):
        raise Refusal(f"{name}: there is a database here. Restore into a new SEGJURY_HOME.")
    for path in paths:
        undo.callback(path.unlink, missing_ok=True)
    undo.callback(connection.close)


def _settle_uploads() -> Iterator[str]:
    """Staging is in no backup, so what waited there shows as a file to upload again."""
    for step in Step.objects.exclude(staged="").select_related("case", "arm"):
        Job.objects.filter(pk=step.job_id or 0).delete()
        step.staged = ""
        step.job = Job.objects.create(
            kind="step",
            queue=BATCH,
            keys={"step_id": step.pk},
            last_attempt=0,
            state=Job.State.FAILED,
            error=NOT_BACKED_UP,
            finished_at=timezone.now(),
        )
        step.save(update_fields=["staged", "job"])
        yield f"Study {step.case.study_id}, {step.case}: upload “{step}” again."
    for batch in Import.objects.all():
        Job.objects.filter(pk=batch.job_id or 0).delete()
        batch.delete()
        lost = "list of codes and patients" if batch.stage == Import.Stage.DONE else "import"
        yield f"Study {batch.study_id}: its {lost} was in staging, which no backup holds."


def _settle_jobs() -> None:
    """No worker of the old site will report back, and no broker has heard of them."""
    Job.objects.filter(kind="tool").delete()
    Job.objects.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING]).update(
        state=Job.State.QUEUED, last_attempt=F("last_attempt") + 1, sent_at=None, progress=0
    )
    if Study.objects.exists():
        request_preview()


def _unusable_models() -> Iterator[str]:
    """Such as a command, which an archive must not be able to make this machine run."""
    for folder in installed_models():
        try:
            installed_card(folder.name)
        except ImagingError as error:
            yield str(error)
