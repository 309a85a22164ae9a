"""Where SegJury keeps its data."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    """`SEGJURY_HOME`, or else the user's data folder."""
    return Path(os.environ.get("SEGJURY_HOME") or user_data_path("segjury")).expanduser().absolute()
