"""The fields that a reading asks for, and the values that each takes.

A field is named by its question's key, and by the slot's letter if it is per contour: `edits.A`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from reviewapp.allocation.models import Assignment, Slot
from reviewapp.studies.models import Question, Task
from reviewapp.web.api import Shape
from reviewapp.web.prepared import prepared

Values = dict[str, Any]
Kind = Question.Kind

UNREADABLE = "unreadable"
MAX_TEXT = 20_000
MAX_PINS = 200


def field_name(key: str, letter: str | None) -> str:
    return f"{key}.{letter}" if letter else key


def is_blank(value: Any) -> bool:
    return value is None or value == "" or value == []


def text_field(**options: Any) -> serializers.CharField:
    return serializers.CharField(
        max_length=MAX_TEXT, allow_blank=True, trim_whitespace=False, **options
    )


def voxel_field(**options: Any) -> serializers.ListField:
    index = serializers.IntegerField(min_value=0, max_value=10_000)
    return serializers.ListField(child=index, min_length=3, max_length=3, **options)


class Pin(Shape):
    point = voxel_field()
    reason = serializers.CharField()
    contour = serializers.CharField(allow_null=True, default=None)
    text = text_field(default="")


@dataclass(frozen=True)
class Questionnaire:
    questions: Sequence[Question]
    letters: Sequence[str]
    grid: Sequence[int]

    def fields(self) -> dict[str, tuple[Question, str | None]]:
        return {
            field_name(question.key, letter): (question, letter)
            for question in self.questions
            for letter in (self.letters if question.scope == Question.Scope.CONTOUR else [None])
        }

    def clean(self, name: str, value: Any) -> Any:
        """The value as it is stored, None if it is blank."""
        if name not in self.fields():
            raise serializers.ValidationError({name: "This reading has no such question."})
        try:
            return None if is_blank(value) else self._clean(self.fields()[name][0], value)
        except serializers.ValidationError as error:
            raise serializers.ValidationError({name: error.detail}) from None

    def _clean(self, question: Question, value: Any) -> Any:
        options = [option["value"] for option in question.options]
        if question.kind == Kind.TEXT:
            return text_field().run_validation(value)
        if question.kind == Kind.SLICES:
            index = serializers.IntegerField(min_value=0, max_value=self.grid[2] - 1)
            return sorted(set(serializers.ListField(child=index).run_validation(value)))
        if question.kind == Kind.PINS:
            pins = serializers.ListField(child=Pin(), max_length=MAX_PINS).run_validation(value)
            for pin in pins:
                _one_of(options, pin["reason"])
                _one_of(self.letters, pin["contour"] or self.letters[0])
                if any(index >= size for index, size in zip(pin["point"], self.grid, strict=True)):
                    raise serializers.ValidationError("A pin lies outside the scan.")
            return [dict(pin) for pin in pins]
        if isinstance(value, bool) and question.kind == Kind.YES_NO:
            return "yes" if value else "no"
        return _one_of(
            [*self.letters, *options] if question.kind == Kind.CONTOUR else options, value
        )

    def clean_all(self, values: Mapping[str, Any]) -> Values:
        """A whole set of answers. An unreadable case needs no others."""
        cleaned = {name: self.clean(name, value) for name, value in values.items()}
        kept = without_blanks(cleaned)
        if UNREADABLE not in kept:
            missing = [
                question.text + (f" ({letter})" if letter else "")
                for name, (question, letter) in self.fields().items()
                if question.required and name not in kept
            ]
            if missing:
                raise serializers.ValidationError(f"Still to answer: {'; '.join(missing)}")
        return kept


def without_blanks(values: Mapping[str, Any]) -> Values:
    """Text of spaces alone is blank too."""
    return {
        name: value
        for name, value in values.items()
        if not is_blank(value.strip() if isinstance(value, str) else value)
    }


def _one_of(allowed: Sequence[str], value: Any) -> str:
    if str(value) not in allowed:
        raise serializers.ValidationError(f"Choose one of: {', '.join(allowed)}.")
    return str(value)


def questions_to_ask(questions: Iterable[Question], *, all_arms_shown: bool) -> list[Question]:
    """A preference among some of the arms could not be counted, so it is not asked."""
    return [question for question in questions if all_arms_shown or question.key != "preferred"]


@prepared
def _asked(study_id: int, occasion: str) -> QuerySet[Question]:
    return Question.objects.filter(study=study_id, asked_in=occasion)


@prepared
def _letters(assignment_id: int) -> QuerySet[Slot, str]:
    return Slot.objects.filter(assignment=assignment_id).values_list("letter", flat=True)


def questionnaire_of(assignment: Assignment) -> Questionnaire:
    round = assignment.round
    occasion = round.kind if assignment.task == Task.RATE else assignment.task
    asked = _asked(round.study_id, occasion)
    return Questionnaire(
        questions=questions_to_ask(asked, all_arms_shown=assignment.complete),
        letters=_letters(assignment.pk),
        grid=assignment.case.grid,
    )
