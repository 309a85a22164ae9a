"""Where scans, masks and uploads are kept."""

from reviewapp.settings.base import HOME

STORAGES = {
    "default": {
        "BACKEND": "reviewapp.cases.storage.DurableStorage",
        "OPTIONS": {"location": HOME / "files"},
    },
    "staging": {
        "BACKEND": "reviewapp.cases.storage.DurableStorage",
        "OPTIONS": {"location": HOME / "staging"},
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
DATA_UPLOAD_MAX_MEMORY_SIZE = None  # BodyLimit sets it for each view
FILE_UPLOAD_TEMP_DIR = HOME / "staging" / "incoming"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
