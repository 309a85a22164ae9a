from celery.signals import task_prerun
from django.apps import AppConfig

from reviewapp.jobs.registry import CHORES, HANDLERS


class ImportsConfig(AppConfig):
    name = "reviewapp.imports"

    def ready(self) -> None:
        from reviewapp.imports.overtaking import run_waiting_import

        task_prerun.connect(run_waiting_import)
        HANDLERS["import"] = "reviewapp.imports.handlers.run_import"
        CHORES.append("reviewapp.imports.purging.purge")
