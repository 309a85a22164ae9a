from django.apps import AppConfig

from reviewapp.jobs.registry import HANDLERS


class CorrectionsConfig(AppConfig):
    name = "reviewapp.corrections"

    def ready(self) -> None:
        HANDLERS["store correction"] = "reviewapp.corrections.handlers.store_correction"
        HANDLERS["tool"] = "reviewapp.corrections.handlers.run_tool"
        HANDLERS["warm up"] = "reviewapp.corrections.handlers.warm_up"
