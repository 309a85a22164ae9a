from django.apps import AppConfig

from reviewapp.jobs.registry import HANDLERS


class ReportsConfig(AppConfig):
    name = "reviewapp.reports"

    def ready(self) -> None:
        HANDLERS["measure"] = "reviewapp.reports.handlers.measure"
