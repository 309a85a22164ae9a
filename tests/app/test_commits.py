"""What goes wrong at a commit, or just after it, must not cost the files that it refers to."""

import errno

import pytest
from django.db import OperationalError, connection

from reviewapp.cases.models import Case, Mask, Step
from reviewapp.cases.storage import folder_checksum, staging
from tests.world import World, case_files, run_jobs

pytestmark = pytest.mark.usefixtures("site")


def test_an_upload_that_cannot_be_removed_leaves_its_scan_and_masks_whole(monkeypatch):
    def refuse(name):
        raise OSError(errno.EIO, "The share is away")

    world = World(cases=0, readers=0)
    world.upload(case_files(1))
    monkeypatch.setattr(staging(), "delete", refuse)
    run_jobs()
    assert world.states() == {"C001": "ready"}
    stored = [*Case.objects.all(), *Mask.objects.all()]
    assert [folder_checksum(each.folder) == each.checksum for each in stored] == [True] * 3


def test_uploads_stay_when_the_answer_to_their_commit_is_lost(monkeypatch):
    world, commit = World(cases=0, readers=0), connection.commit

    def commit_unheard():
        commit()
        if Step.objects.exists():
            raise OperationalError("The connection was lost.")

    monkeypatch.setattr(connection, "commit", commit_unheard)
    with pytest.raises(OperationalError):
        world.upload(case_files(1))
    monkeypatch.undo()
    run_jobs()
    assert world.states() == {"C001": "ready"}
