from django.apps import AppConfig

from reviewapp.jobs.registry import CHORES


class CoordinationConfig(AppConfig):
    name = "reviewapp.coordination"

    def ready(self) -> None:
        CHORES.append("reviewapp.coordination.reminders.remind_of_due_rounds")
