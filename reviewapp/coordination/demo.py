"""A ready study. Every step can be repeated, so a stopped demo goes on where it was."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.core.files import File
from django.db import transaction
from django.utils.crypto import salted_hmac

from inference.cases.layout import split_name
from reviewapp.accounts.forms import DEMO_PREFIX
from reviewapp.accounts.models import User
from reviewapp.accounts.services import allow_to_coordinate, create_user
from reviewapp.cases.folders import KINDS, NO_SCAN
from reviewapp.cases.models import Case
from reviewapp.cases.services import add_case, keyed_hash
from reviewapp.coordination.models import Demo
from reviewapp.coordination.setup import start_study
from reviewapp.errors import Refusal
from reviewapp.studies import designs
from reviewapp.studies.models import Arm, Role, Study
from reviewapp.studies.people import add_member
from reviewapp.studies.shapes import NewArm
from reviewapp.web.api import validated

PHANTOMS = 3
PHANTOM_ARM = "true shape"
PEOPLE = {"coordinator": "Coordinator", **{f"reader{n}": f"Reader {n}" for n in (1, 2, 3)}}


@dataclass(frozen=True)
class SignIn:
    user: User
    password: str | None
    """None if its owner has changed it."""


def case_folders(root: Path) -> list[Path]:
    """The folders in `root`, or `root` itself if it is one case."""
    if "image" in _stems(root):
        return [root]
    folders = sorted(p for p in root.iterdir() if p.is_dir() and not p.name.startswith((".", "__")))
    if not any("image" in _stems(folder) for folder in folders):
        raise Refusal(f"{root}: holds no case folder. {NO_SCAN}")
    return folders


def _stems(folder: Path) -> set[str]:
    return {parts[0] for path in folder.iterdir() if (parts := split_name(path.name))}


def _arms(root: Path | None) -> list[dict[str, str]]:
    """The masks that most cases have, against the network with its level set."""
    names = [PHANTOM_ARM]
    if root:
        found = [_stems(folder) - set(KINDS) for folder in case_folders(root)]
        counts = {name: sum(name in stems for stems in found) for name in set().union(*found)}
        names = sorted(name for name in counts if counts[name] == max(counts.values()))
    usable = [name for name in names if NewArm(data={**designs.MANUAL, "name": name}).is_valid()]
    uploaded = [{"name": name, "source": Arm.Source.UPLOADED} for name in usable]
    return [validated(NewArm, arm) for arm in (*(uploaded or [designs.NETWORK]), designs.LEVEL_SET)]


def _sign_in(role: str) -> SignIn:
    # Made from the site's random key: the same at each start, yet stored nowhere.
    digits = salted_hmac("demo password", role, algorithm="sha256").hexdigest()
    password = "-".join(digits[start : start + 5] for start in range(0, 20, 5))
    user = User.objects.filter(username=DEMO_PREFIX + role).first()
    if user is None:
        user = create_user(username=DEMO_PREFIX + role, name=PEOPLE[role], password=password)
        return SignIn(user, password)
    return SignIn(user, password if user.check_password(password) else None)


@transaction.atomic
def prepare(root: Path | None) -> tuple[Study, list[SignIn]]:
    """The study for this folder, or for the phantoms, and its people, the coordinator first."""
    sign_ins = [_sign_in(role) for role in PEOPLE]
    source = keyed_hash("demo", str(root.resolve()) if root else "phantoms")
    if demo := Demo.objects.filter(source=source).first():
        return demo.study, sign_ins
    coordinator, *readers = (sign_in.user for sign_in in sign_ins)
    allow_to_coordinate(user=coordinator)
    name = "Demo on scans" if root else "Demo on phantoms"
    if earlier := Demo.objects.filter(study__name__startswith=name).count():
        name += f" {earlier + 1}"
    study = start_study(by=coordinator, name=name, arms=_arms(root))
    for reader in readers:
        add_member(study=study, user=reader, role=Role.READER)
    Demo.objects.create(study=study, source=source)
    return study, sign_ins


def load_cases(study: Study, by: User, root: Path | None) -> Iterator[tuple[str, Case | str]]:
    """Add the cases that the study lacks. Yields each name, with its case or why it was refused."""
    loaded = {case.series_hash: case for case in study.cases.all()}
    sources = case_folders(root) if root else range(1, PHANTOMS + 1)
    for source in sources:
        name = source.name if isinstance(source, Path) else f"phantom {source}"
        if case := loaded.get(keyed_hash("series", name)):
            yield name, case
            continue
        try:
            with ExitStack() as stack:
                folder = source if isinstance(source, Path) else _phantom_folder(source, stack)
                paths = (path for path in sorted(folder.iterdir()) if path.is_file())
                files = [File(stack.enter_context(path.open("rb")), path.name) for path in paths]
                yield name, add_case(study=study, by=by, files=files, series=name)[0]
        except Refusal as refusal:
            yield name, str(refusal)
        except OSError as error:
            yield name, f"{error.strerror}."


def _phantom_folder(seed: int, stack: ExitStack) -> Path:
    from inference.formats import write_volume
    from inference.phantom import make_phantom

    folder = Path(stack.enter_context(TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR)))
    phantom = make_phantom(seed)
    write_volume(phantom.image, folder / "image.nii.gz")
    write_volume(phantom.liver, folder / f"{PHANTOM_ARM}.nii.gz")
    return folder
