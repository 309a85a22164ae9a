from django.apps import AppConfig
from django.db.models.signals import pre_migrate

from reviewapp.audit.registry import WITNESSES
from reviewapp.jobs.registry import CHORES
from reviewapp.operations.backup import snapshots


class OperationsConfig(AppConfig):
    name = "reviewapp.operations"

    def ready(self) -> None:
        for action in ("block drawn", "answered", "correction accepted"):
            WITNESSES[action] = f"{self.name}.evidence.witnesses.{action.replace(' ', '_')}"
        CHORES.append("reviewapp.audit.chain.link_waiting")
        CHORES.append("reviewapp.operations.erasure.scrubbing.scrub")
        CHORES.append("reviewapp.operations.folders.remove_orphans")
        CHORES.append("reviewapp.operations.backup.snapshots.take_daily")
        pre_migrate.connect(snapshots.take_before_migration, sender=self)
