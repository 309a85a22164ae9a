"""The bodies of the import endpoints."""

from typing import Any

from rest_framework import serializers as fields

from reviewapp.cases.models import Case
from reviewapp.imports.models import Import
from reviewapp.imports.table import VERDICTS, Row
from reviewapp.imports.unpacking import MAX_FILES
from reviewapp.web.api import Shape

CHUNK_BYTES = 16 * 2**20


def _lines(**options: Any) -> fields.ListField:
    return fields.ListField(child=fields.CharField(), **options)


class ListedFile(Shape):
    name = fields.CharField(max_length=4096, trim_whitespace=False, help_text="With its folders.")
    size = fields.IntegerField(min_value=0)
    modified = fields.IntegerField(default=0, help_text="So that a changed file is not resumed.")


class FileList(Shape):
    files = fields.ListField(child=ListedFile(), allow_empty=False, max_length=MAX_FILES)


class Offset(Shape):
    offset = fields.IntegerField(min_value=0)


class ImportState(Shape):
    id = fields.IntegerField()
    stage = fields.ChoiceField(Import.Stage.choices)
    size = fields.IntegerField()
    received = fields.IntegerField(help_text="Where the next piece of the upload must start.")
    working = fields.BooleanField()
    progress = fields.FloatField(source="job.progress", default=None, allow_null=True)
    error = fields.CharField(source="job.error", default="")


class NameChoice(Shape):
    name = fields.CharField(max_length=5000)
    target = fields.CharField(
        allow_blank=True,
        allow_null=True,
        help_text="An uploaded arm, `reference` or `lesion`. `+ARM` adds it to that arm's mask, "
        "and `lesion+ARM` also makes it a lesion. Blank: not used. Null: as suggested.",
    )


class CommonChoices(Shape):
    rule = NameChoice(many=True, required=False)
    group = fields.CharField(max_length=60, required=False, allow_blank=True)


class ImportChoices(CommonChoices):
    author = fields.CharField(max_length=150, required=False, allow_blank=True)
    practice = fields.BooleanField(required=False)
    modality = fields.ChoiceField(
        Case.Modality.choices,
        required=False,
        allow_blank=True,
        help_text="Where no file states it.",
    )


class FoundChoices(CommonChoices):
    include = fields.BooleanField(required=False)
    practice = fields.BooleanField(required=False, allow_null=True)
    acquisition = fields.IntegerField(min_value=1, required=False, allow_null=True)


class FoundShape(Shape):
    number = fields.IntegerField(source="found.number")
    name = fields.CharField(source="found.name")
    patient_id = fields.CharField(source="found.patient_id")
    verdict = fields.ChoiceField(VERDICTS)
    twin = fields.CharField(help_text="The case, or the earlier row, that this one repeats.")
    modality = fields.CharField()
    group = fields.CharField()
    practice = fields.BooleanField()
    acquisitions = fields.SerializerMethodField()
    acquisition = fields.IntegerField(source="plan.acquisition", allow_null=True)
    structures = fields.SerializerMethodField()
    masks = fields.SerializerMethodField()
    problems = _lines()
    warnings = _lines()

    def get_acquisitions(self, row: Row) -> list[str]:
        return [source.summary for source in row.found.sources]

    def get_structures(self, row: Row) -> list[str]:
        return [contour.name for contour in row.found.contours]

    def get_masks(self, row: Row) -> dict[str, list[str]]:
        return {target: [each.name for each in used] for target, used in row.plan.uses.items()}


class SetAsideShape(Shape):
    reason = fields.CharField()
    count = fields.IntegerField()
    names = _lines(help_text="The first few.")


class ImportTable(Shape):
    cases = FoundShape(many=True)
    rule = NameChoice(many=True)
    set_aside = SetAsideShape(many=True)


class OutcomeShape(Shape):
    number = fields.IntegerField()
    name = fields.CharField()
    verdict = fields.ChoiceField(VERDICTS)
    code = fields.CharField()
    note = fields.CharField()


class SheetFile(Shape):
    sheet = fields.FileField(help_text="CSV or XLSX.")


class SheetResult(Shape):
    cases = fields.IntegerField(help_text="How many cases it named.")
    unmatched_rows = fields.ListField(child=fields.IntegerField())


class Saved(Shape):
    saved = fields.BooleanField(help_text="That the linking list has been saved.")
