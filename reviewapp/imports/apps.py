from django.apps import AppConfig

from reviewapp.jobs.registry import CHORES, HANDLERS, OVERTAKING


class ImportsConfig(AppConfig):
    name = "reviewapp.imports"

    def ready(self) -> None:
        HANDLERS["import"] = "reviewapp.imports.handlers.run_import"
        OVERTAKING.add("import")  # a coordinator is waiting for it
        CHORES.append("reviewapp.imports.purging.purge")
