from django.apps import AppConfig
from django.db.models.signals import post_migrate

from reviewapp.audit import guards


class AuditConfig(AppConfig):
    name = "reviewapp.audit"

    def ready(self) -> None:
        post_migrate.connect(guards.install, sender=self)
