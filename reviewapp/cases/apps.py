from django.apps import AppConfig

from reviewapp.jobs.registry import HANDLERS


class CasesConfig(AppConfig):
    name = "reviewapp.cases"

    def ready(self) -> None:
        HANDLERS["step"] = "reviewapp.cases.handlers.run_step"
        HANDLERS["preview"] = "reviewapp.cases.handlers.make_preview"
