from django.apps import AppConfig

from reviewapp.jobs.registry import CHORES, HANDLERS


class ImportsConfig(AppConfig):
    name = "reviewapp.imports"

    def ready(self) -> None:
        HANDLERS["import"] = "reviewapp.imports.handlers.run_import"
        CHORES.append("reviewapp.imports.purging.purge")
