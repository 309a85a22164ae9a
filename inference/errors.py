"""The one error that imaging raises for input it cannot use."""

from pathlib import Path


class ImagingError(ValueError):
    """`cause` is one plain line with no file name or header text, so it is safe to store."""

    def __init__(self, cause: str, path: Path | str | None = None) -> None:
        super().__init__(f"{path}: {cause}" if path else cause)
        self.cause = cause
        self.path = path
