"""The bodies of the coordinators' API for a study's protocol and people."""

from typing import Any

from rest_framework import serializers as fields

from reviewapp.studies.models import Arm, Question, Role, Round, Specialty, Study, Task
from reviewapp.web.api import Number, Shape

ADDED_KINDS = [Question.Kind.CHOICE, Question.Kind.SCALE, Question.Kind.YES_NO, Question.Kind.TEXT]


class NewArm(Shape):
    name = fields.RegexField(
        r"^[^\W_][\w ()+-]*\Z",
        max_length=60,
        help_text="Also the file name of its uploaded masks.",
        error_messages={"invalid": "Use letters, digits, spaces and ( ) + - _ only."},
    )
    source = fields.ChoiceField(Arm.Source.choices)  # type: ignore[assignment]
    base = fields.CharField(
        required=False,
        allow_null=True,
        allow_blank=True,
        help_text="The arm that a level set refines. By default it refines the network's mask.",
    )
    by_machine = fields.BooleanField(required=False, help_text="For an uploaded mask.")
    preset = fields.CharField(
        max_length=60,
        required=False,
        allow_null=True,
        allow_blank=True,
        help_text="For a level set: volume (the default), paper, or one that the site has saved.",
    )
    model = fields.CharField(
        max_length=60,
        required=False,
        allow_null=True,
        allow_blank=True,
        help_text="For a network, or a level set on one: a registered model. Blank is the default.",
    )


class ArmShape(NewArm):
    id = fields.IntegerField()
    compared = fields.BooleanField()
    model_version = fields.CharField(help_text="A network arm runs only this version.")


class ModelShape(Shape):
    name = fields.CharField()
    default = fields.BooleanField()
    kind = fields.CharField(help_text="network, onnx or command.")
    modalities = fields.ListField(child=fields.CharField())
    credit = fields.CharField()
    version = fields.CharField(help_text="Blank for the default model until it is fetched.")
    training_scans = fields.IntegerField(help_text="How many its card lists.")


class NewQuestion(Shape):
    text = fields.CharField(max_length=200)
    help = fields.CharField(max_length=400, required=False, allow_blank=True)
    kind = fields.ChoiceField(ADDED_KINDS)
    scope = fields.ChoiceField(Question.Scope.choices)
    asked_in = fields.ChoiceField(Round.Kind.choices, required=False)
    choices = fields.ListField(child=fields.CharField(max_length=80), required=False)
    low = fields.IntegerField(min_value=0, max_value=10, required=False)
    high = fields.IntegerField(min_value=0, max_value=10, required=False)
    required = fields.BooleanField(required=False)  # type: ignore[assignment]


class Option(Shape):
    value = fields.CharField()
    label = fields.CharField()  # type: ignore[assignment]
    help = fields.CharField()


class Asked(Shape):
    """A question as a reader gets it."""

    key = fields.CharField()
    text = fields.CharField()
    help = fields.CharField()
    kind = fields.ChoiceField(Question.Kind.choices)
    scope = fields.ChoiceField(Question.Scope.choices)
    options = Option(many=True)
    required = fields.BooleanField()  # type: ignore[assignment]


class QuestionShape(Asked):
    id = fields.IntegerField()
    asked_in = fields.CharField()
    added = fields.BooleanField()


class RoundPlan(Shape):
    primary = fields.BooleanField(required=False)
    washout_days = Number(min_value=0, max_value=3650, required=False)
    together = fields.BooleanField(required=False, help_text="Its readers sit together.")
    due_on = fields.DateField(required=False, allow_null=True)
    readers = fields.ListField(
        child=fields.CharField(), required=False, help_text="Reader codes; none means all."
    )
    scribe = fields.CharField(
        required=False,
        allow_null=True,
        allow_blank=True,
        help_text="The code of a reader who may write for the panel, as coordinators always may.",
    )


class NewRound(RoundPlan):
    kind = fields.ChoiceField(Round.Kind.choices, required=False)
    task = fields.ChoiceField([Task.RATE, Task.CORRECT], required=False)


class RoundChange(RoundPlan):
    reason = fields.CharField(
        max_length=500, required=False, allow_blank=True, help_text="For a shorter washout."
    )


class RoundShape(NewRound):
    number = fields.IntegerField()
    closed_at = fields.DateTimeField(allow_null=True)
    released_at = fields.DateTimeField(allow_null=True)

    def to_representation(self, instance: Round) -> dict[str, Any]:
        plain = {name: getattr(instance, name) for name in self.fields.keys()}  # noqa: SIM118
        return dict(super().to_representation({**plain, "readers": instance.readers.all()}))


class MemberShape(Shape):
    code = fields.CharField()
    name = fields.CharField(source="user.name")
    role = fields.ChoiceField(Role.choices)
    ended_at = fields.DateTimeField(allow_null=True)


class Protocol(Shape):
    name = fields.CharField(max_length=150)
    structure = fields.CharField(max_length=40, required=False)
    standard = fields.CharField(max_length=4000, required=False)
    contours_per_reading = fields.IntegerField(
        min_value=1, max_value=4, required=False, help_text="At most this many are shown together."
    )
    readers_per_case = fields.IntegerField(
        min_value=1, max_value=100, required=False, allow_null=True, help_text="Null means all."
    )
    show_differences = fields.BooleanField(required=False)
    ask_machine = fields.BooleanField(required=False)
    required_specialties = fields.ListField(
        child=fields.ChoiceField(Specialty.choices), required=False, max_length=4
    )
    test_arm = fields.CharField(required=False, allow_null=True, help_text="An arm's name.")
    reference_arm = fields.CharField(required=False, allow_null=True, help_text="An arm's name.")
    margin = Number(
        min_value=0.001,
        max_value=0.5,
        required=False,
        allow_null=True,
        help_text="For non-inferiority: 0.1 allows 10 points fewer usable cases.",
    )
    expected_preference = Number(min_value=0.55, max_value=1, required=False, allow_null=True)
    expected_ties = Number(min_value=0, max_value=0.9, required=False)
    primary_time = fields.ChoiceField(Study.Clock.choices, required=False)
    fixed_order = fields.BooleanField(
        required=False, help_text="Correct the arms in their listed order, not in a crossover."
    )
    allow_snap = fields.BooleanField(required=False, help_text="Offer “Snap to edge”.")


class NewStudy(Protocol):
    design = fields.ChoiceField(Study.Design.choices, required=False)
    pilot = fields.BooleanField(required=False, help_text="Anyone may read; it is not blind.")
    arms = NewArm(many=True, required=False, help_text="By default, the design's.")
    corrections = fields.BooleanField(
        required=False, help_text="Add a round of timed corrections, with a five-week washout."
    )


class FollowUp(Shape):
    name = fields.CharField(max_length=150)
    design = fields.ChoiceField(Study.Design.choices, required=False)
    pilot = fields.BooleanField(required=False)


class StudySummary(FollowUp):
    id = fields.IntegerField()
    stage = fields.ChoiceField(Study.Stage.choices)


class StudyShape(StudySummary, Protocol):
    arms = ArmShape(many=True)
    rounds = RoundShape(many=True)
    questions = QuestionShape(many=True)
    members = MemberShape(many=True)


class NewInvitation(Shape):
    role = fields.ChoiceField(Role.choices, required=False)
    invitee = fields.CharField(
        max_length=150, required=False, allow_blank=True, help_text="Whom it is for."
    )
    hands_over = fields.BooleanField(
        required=False, help_text="The inviting coordinator leaves when it is accepted."
    )


class InvitationShape(Shape):
    id = fields.IntegerField()
    link = fields.URLField(help_text="Shown only now.")
    expires_at = fields.DateTimeField()


class InvitationState(NewInvitation):
    id = fields.IntegerField()
    expires_at = fields.DateTimeField()
    usable = fields.BooleanField(help_text="Not used, revoked or expired.")
    member = fields.CharField(allow_null=True, help_text="The code of whoever joined by it.")
