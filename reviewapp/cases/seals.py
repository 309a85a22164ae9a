"""Putting the stored files' checksums into the audit log.

Each is keyed by its folder's random name. Erasure removes that, so the log identifies no scan.
Stored logs depend on this recipe.
"""

import hmac

from reviewapp.audit import services as audit
from reviewapp.cases.models import Case, Mask

FILES_STORED, SCAN = "files stored", "scan"


def seal(folder: str, checksum: str) -> str:
    return hmac.new(folder.encode(), checksum.encode(), "sha256").hexdigest()


def log_stored(case: Case, *rows: Case | Mask) -> None:
    """Inside the transaction that gives the case this scan or these masks."""
    seals = {
        str(row.pk) if isinstance(row, Mask) else SCAN: seal(row.folder, row.checksum)
        for row in rows
    }
    audit.record(None, FILES_STORED, case.study_id, case=case.pk, seals=seals)
