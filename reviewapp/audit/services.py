from django.db.models import Model

from reviewapp.audit.models import Entry


def record(
    by: Model | None, action: str, study_id: int | None = None, **details: int | str | None
) -> None:
    """Append to the log, inside the transaction that makes the change."""
    Entry.objects.create(
        actor_id=by.pk if by else None, action=action, study_id=study_id, details=details
    )
