"""All that a reader's endpoints take and give. No field here names an arm or a database key."""

from rest_framework import serializers as fields

from reviewapp.reading.questionnaire import voxel_field
from reviewapp.studies.models import Round, Specialty, Task
from reviewapp.studies.shapes import Asked
from reviewapp.web.api import Shape

VALUES_HELP = "Answers by field: a question's key, then `.A` and so on if it is per contour."


class EntryShape(Shape):
    token = fields.CharField()
    alias = fields.CharField()
    practice = fields.BooleanField()
    state = fields.ChoiceField(["new", "started", "answered", "changed"])
    wait = fields.CharField(
        source="wait.reason", allow_null=True, help_text="Why it cannot be opened now."
    )


class WorklistShape(Shape):
    study = fields.CharField(source="round.study.name")
    round = fields.IntegerField(source="round.number")
    kind = fields.ChoiceField(Round.Kind.choices, source="round.kind")
    task = fields.ChoiceField(Task.choices)
    due_on = fields.DateField(source="round.due_on", allow_null=True)
    entries = EntryShape(many=True)


class SlotShape(Shape):
    letter = fields.CharField()
    colour = fields.CharField()


class ReadingShape(Shape):
    alias = fields.CharField()
    practice = fields.BooleanField()
    kind = fields.ChoiceField(Round.Kind.choices)
    pilot = fields.BooleanField(source="study.pilot")
    allow_snap = fields.BooleanField(source="study.allow_snap")
    structure = fields.CharField(source="study.structure")
    standard = fields.CharField(source="study.standard")
    show_differences = fields.BooleanField(source="study.show_differences")
    slots = SlotShape(many=True)
    questions = Asked(many=True)
    header = fields.JSONField(help_text="The scan's geometry and the layout of its slabs.")
    box = fields.JSONField(allow_null=True, help_text="What the views frame.")
    position = voxel_field(allow_null=True, help_text="Where the reader last was.")


class DraftShape(Shape):
    values = fields.DictField(allow_null=True, help_text=f"{VALUES_HELP} Null once it has closed.")


class Opened(DraftShape):
    worklist = WorklistShape()


class Edit(Shape):
    field = fields.CharField(max_length=60)
    base = fields.JSONField(allow_null=True, help_text="What this tab showed before the edit.")
    value = fields.JSONField(allow_null=True)


class Change(Shape):
    writer = fields.RegexField(r"^[a-z0-9]{1,32}\Z", help_text="Names the tab.")
    number = fields.IntegerField(min_value=1, max_value=2**31, help_text="Rises with each change.")
    edits = fields.ListField(child=Edit(), default=list, max_length=200)
    active_ms = fields.IntegerField(min_value=0, max_value=600_000, default=0)
    slices_seen = fields.ListField(child=fields.IntegerField(min_value=0), default=list)
    position = voxel_field(allow_null=True, default=None)


class Changes(Shape):
    changes = fields.ListField(child=Change(), max_length=200)


class Answers(Shape):
    values = fields.DictField(help_text=VALUES_HELP)
    key = fields.RegexField(
        r"^[\w-]{1,64}\Z", required=False, help_text="A request with a key is stored only once."
    )


class Receipt(Shape):
    version = fields.IntegerField()
    late = fields.BooleanField(help_text="The round had closed, so it will not be analysed.")


class Finish(Shape):
    leave_unanswered = fields.BooleanField(required=False)


class AttendeeShape(Shape):
    name = fields.CharField(max_length=150)
    specialty = fields.ChoiceField(Specialty.choices)
    reader = fields.CharField(
        required=False, allow_null=True, help_text="Their code, if they are one of the readers."
    )


class NewMeeting(Shape):
    attendees = fields.ListField(child=AttendeeShape(), min_length=2, max_length=40)
