"""Creating a study and shaping its protocol: options, arms and questions."""

from typing import Any

from django.db import transaction
from django.utils.text import slugify

from inference.levelset.library import preset_names
from inference.levelset.presets import DEFAULT_PRESET
from inference.networks.folders import DEFAULT_MODEL
from reviewapp.accounts.models import User
from reviewapp.audit import services as audit
from reviewapp.errors import Refusal
from reviewapp.stats import cells
from reviewapp.studies import designs, networks, people, rounds
from reviewapp.studies.access import lock
from reviewapp.studies.models import Arm, Question, Role, Study, Task

MAX_ARMS = 8
MAX_ADDED_QUESTIONS = 20
# A case folder uses these names for its other files.
RESERVED_ARM_NAMES = ("image", "lesion", "reference", "case")
COMPARED = ("test_arm", "reference_arm")
CORRECTION_OPTIONS = ("primary_time", "fixed_order", "allow_snap")


@transaction.atomic
def create_study(
    *,
    by: User,
    name: str,
    design: str = Study.Design.PREFERENCE,
    arms: list[dict[str, Any]] | None = None,
    corrections: bool = False,
    **options: Any,
) -> Study:
    """A draft study from one of the designs, with its questions and first round."""
    if not by.may_create_studies:
        raise Refusal("Your account cannot create studies. A coordinator can invite you to one.")
    start = designs.DESIGNS[design]
    defaults = {"standard": designs.STANDARD, "required_specialties": start.required_specialties}
    compared = {name: options.pop(name) for name in COMPARED if name in options}
    study = Study.objects.create(name=name, design=design, **{**defaults, **options})
    audit.record(by, "study created", study.pk)
    people.add_member(study=study, user=by, role=Role.COORDINATOR)
    for arm in start.arms if arms is None else arms:
        add_arm(study=study, by=by, **arm)
    Question.objects.bulk_create(
        Question(study=study, asked_in=asked_in, **question)
        for asked_in, questions in designs.QUESTIONS.items()
        for question in questions
    )
    rounds.add_round(study=study, by=by, kind=start.first_round, primary=True)
    if corrections:
        rounds.add_round(study=study, by=by, task=Task.CORRECT)
    if compared:
        change_protocol(study=study, by=by, **compared)
    return study


@transaction.atomic
def change_protocol(*, study: Study, by: User, **options: Any) -> None:
    """An open study can change its name and, until it has corrections, how they are made."""
    lock(study)
    for name in set(COMPARED) & set(options):
        options[name] = _compared_arm(study, options[name])
    changed = [name for name, value in options.items() if getattr(study, name) != value]
    free = () if study.rounds.filter(task=Task.CORRECT).exists() else CORRECTION_OPTIONS
    if set(changed) - {"name", *free}:
        lock(study, Study.Stage.DRAFT)
    for name in changed:
        setattr(study, name, options[name])
    if study.test_arm_id and study.test_arm_id == study.reference_arm_id:
        raise Refusal("The test arm and the reference arm must differ.")
    study.save(update_fields=changed)
    audit.record(by, "protocol changed", study.pk, fields=" ".join(changed))


def _compared_arm(study: Study, name: str | None) -> Arm | None:
    arms = {arm.name.casefold(): arm for arm in study.arms.filter(compared=True)}
    if name and name.casefold() not in arms:
        raise Refusal(f"This study has no arm “{name}”.")
    return arms[name.casefold()] if name else None


@transaction.atomic
def add_arm(
    *,
    study: Study,
    by: User,
    name: str,
    source: str,
    base: str | None = None,
    by_machine: bool = False,
    preset: str | None = None,
    model: str | None = None,
) -> Arm:
    """A level set refines the arm named `base`, or else the mask of the network `model`."""
    lock(study, Study.Stage.DRAFT)
    arms = list(study.arms.all())
    _check_room(arms, name)
    named = {arm.name.casefold(): arm for arm in arms}
    if base and (source != Arm.Source.LEVEL_SET or base.casefold() not in named):
        raise Refusal("Only a level set has a base, which must be an arm of this study.")
    if preset and (source != Arm.Source.LEVEL_SET or preset not in preset_names()):
        raise Refusal(f"Only a level set has a preset, one of: {', '.join(preset_names())}.")
    if model and (base or source == Arm.Source.UPLOADED):
        raise Refusal("Only a network, or a level set without a base, has a model.")
    arm = Arm(source=source, by_machine=by_machine or source != Arm.Source.UPLOADED)
    if source == Arm.Source.NETWORK:
        arm = networks.network_for(arms, model or DEFAULT_MODEL)
        if arm.compared:
            raise Refusal(f"The arm “{arm.name}” is already the network {model or DEFAULT_MODEL}.")
    if source == Arm.Source.LEVEL_SET:
        arm.preset = preset or DEFAULT_PRESET
        arm.base = named[base.casefold()] if base else _feeder(study, arms, model)
    arm.study, arm.name, arm.compared = study, name, True
    arm.save()
    audit.record(by, "arm added", study.pk, arm=arm.pk)
    return arm


def _check_room(arms: list[Arm], name: str) -> None:
    # By the statistics' spelling, in which "Auto  1" and "auto 1" are one source.
    taken = map(cells.key, (*(arm.name for arm in arms), *RESERVED_ARM_NAMES))
    if cells.key(name) in taken or cells.key(name).endswith(networks.HIDDEN):
        raise Refusal(f"The name “{name}” is taken. Choose another for this arm.")
    if sum(arm.compared for arm in arms) >= MAX_ARMS:
        raise Refusal(f"A study can compare at most {MAX_ARMS} arms.")


def _feeder(study: Study, arms: list[Arm], model: str | None) -> Arm:
    network = networks.network_for(arms, model or networks.only_model(arms))
    if not network.pk:
        network.study = study
        network.save()
    return network


@transaction.atomic
def retire_arm(*, arm: Arm, by: User) -> list[Arm]:
    """Stop comparing an arm. Returns the arms that nothing needs now, for the caller to delete."""
    lock(arm.study, Study.Stage.DRAFT)
    audit.record(by, "arm removed", arm.study_id, arm=arm.pk)
    for role in COMPARED:
        Study.objects.filter(**{role: arm}).update(**{role: None})
    if refinement := arm.refinements.first():
        if arm.source != Arm.Source.NETWORK:
            raise Refusal(f"The arm “{refinement.name}” starts from this one. Remove that first.")
        arm.name, arm.compared = networks.hidden_name(arm.model), False
        arm.save()
        return []
    if arm.base and not arm.base.compared and arm.base.refinements.count() == 1:
        return [arm, arm.base]
    return [arm]


@transaction.atomic
def add_question(
    *,
    study: Study,
    by: User,
    text: str,
    kind: str,
    scope: str,
    asked_in: str | None = None,
    choices: list[str] | None = None,
    low: int = 1,
    high: int = 5,
    **wording: Any,
) -> Question:
    lock(study, Study.Stage.DRAFT)
    if study.questions.filter(added=True).count() >= MAX_ADDED_QUESTIONS:
        raise Refusal(f"A study can add at most {MAX_ADDED_QUESTIONS} questions.")
    last = study.questions.filter(added=True).values_list("key", flat=True)
    number = 1 + max((int(key[1:].partition("_")[0]) for key in last), default=0)
    question = study.questions.create(
        key=f"q{number}_{slugify(text).replace('-', '_')}"[:30].rstrip("_"),
        asked_in=asked_in or designs.DESIGNS[study.design].first_round,
        text=text,
        kind=kind,
        scope=scope,
        options=_options(kind, choices or [], low, high),
        added=True,
        **wording,
    )
    audit.record(by, "question added", study.pk, question=question.pk)
    return question


def _options(kind: str, choices: list[str], low: int, high: int) -> list[dict[str, str]]:
    if kind == Question.Kind.YES_NO:
        return designs.YES_OR_NO
    if kind == Question.Kind.TEXT:
        return []
    if kind == Question.Kind.SCALE:
        choices = [str(step) for step in range(low, high + 1)]
    if not 2 <= len(choices) <= 11 or len(set(choices)) < len(choices):
        raise Refusal(f"A {kind} needs 2 to 11 different answers.")
    return [designs.option(choice, choice) for choice in choices]


@transaction.atomic
def remove_question(*, question: Question, by: User) -> None:
    lock(question.study, Study.Stage.DRAFT)
    audit.record(by, "question removed", question.study_id, question=question.pk)
    question.delete()
