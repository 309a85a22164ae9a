"""Django's settings. docs/running.md lists the environment variables."""

# ruff: noqa: F403
from reviewapp.settings.access import *
from reviewapp.settings.apps import *
from reviewapp.settings.base import *
from reviewapp.settings.database import *
from reviewapp.settings.files import *
from reviewapp.settings.logs import *
from reviewapp.settings.network import *
