from django.db import connection, transaction
from django.db.models import Model
from django.utils.module_loading import import_string

from reviewapp.audit.chain import link_waiting
from reviewapp.audit.models import Entry
from reviewapp.audit.registry import WITNESSES

Detail = int | str | dict[str, str] | None


@transaction.atomic(savepoint=False)
def record(by: Model | None, action: str, study_id: int | None = None, **details: Detail) -> None:
    """Append to the log, inside the transaction that makes the change."""
    if action in WITNESSES:
        details |= import_string(WITNESSES[action])(**details)
    Entry.objects.create(
        actor_id=by.pk if by else None, action=action, study_id=study_id, details=details
    )
    if connection.vendor == "sqlite":
        link_waiting()
    else:
        # Callers hold locks and go on to take more, so holding the chain now could deadlock.
        transaction.on_commit(link_waiting, robust=True)
