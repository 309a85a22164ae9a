"""Where scans, masks and uploads are kept: the home folder, a shared folder, or S3."""

from pathlib import Path, PurePosixPath
from typing import Any

from reviewapp.errors import Refusal
from reviewapp.settings.base import HOME, env


def _bucket(url: str) -> dict[str, Any]:
    bucket, _, prefix = url.removeprefix("s3://").partition("/")
    options = {"bucket_name": bucket, "location": prefix.strip("/")}
    # All are required: without them boto would go looking, as far as a cloud's metadata address.
    for option, variable in [
        ("endpoint_url", "SEGJURY_S3_ENDPOINT"),
        ("access_key", "SEGJURY_S3_ACCESS_KEY"),
        ("secret_key", "SEGJURY_S3_SECRET_KEY"),
    ]:
        options[option] = env.str(variable, "")
        if not options[option]:
            raise Refusal(f"Files in S3 need {variable}.")
    if not options["endpoint_url"].startswith(("https://", "http://")):
        raise Refusal("SEGJURY_S3_ENDPOINT must be like https://s3.example.org.")
    options["region_name"] = env.str("SEGJURY_S3_REGION", "") or "us-east-1"
    return {"BACKEND": "reviewapp.cases.buckets.BucketStorage", "OPTIONS": options}


def _store(url: str, default: Path) -> dict[str, Any]:
    if url.startswith("s3://"):
        return _bucket(url)
    folder = Path(url.removeprefix("file://")) if url else default
    if url and not (folder.is_absolute() and folder.is_dir()):  # a share may not be mounted
        raise Refusal(f"{url}: give s3://BUCKET, or the full path of a folder that exists.")
    return {"BACKEND": "reviewapp.cases.storage.DurableStorage", "OPTIONS": {"location": folder}}


def _require_apart(files: str, staging: str) -> None:
    """Staging holds patients' names, so it must not be backed up with the files."""
    first, second = (PurePosixPath(url.removeprefix("file://")) for url in (files, staging))
    if not (files and staging) or first.is_relative_to(second) or second.is_relative_to(first):
        raise Refusal("Set both SEGJURY_FILES_URL and SEGJURY_STAGING_URL, to separate places.")


_files, _staging = env.str("SEGJURY_FILES_URL", ""), env.str("SEGJURY_STAGING_URL", "")
FILES_ELSEWHERE = bool(_files or _staging)
if FILES_ELSEWHERE:
    _require_apart(_files, _staging)
STAGING_IN_S3 = _staging.startswith("s3://")
STORAGES = {
    "default": _store(_files, HOME / "files"),
    "staging": _store(_staging, HOME / "staging"),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
DATA_UPLOAD_MAX_MEMORY_SIZE = None  # BodyLimit sets it for each view
FILE_UPLOAD_TEMP_DIR = HOME / "staging" / "incoming"  # each machine's own scratch folder
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
