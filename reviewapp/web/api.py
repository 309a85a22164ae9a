"""What every API view shares: reading a body, and errors as one line."""

import math
from collections.abc import Iterator
from typing import Any

from django.core.exceptions import TooManyFilesSent
from django.http import Http404
from rest_framework import exceptions, serializers, views
from rest_framework.response import Response

from inference.errors import ImagingError
from reviewapp.errors import Refusal

NOT_FOUND = "There is nothing at this address for you."


class Shape(serializers.Serializer[Any]):
    """A request or response body with a fixed list of fields."""


class Number(serializers.FloatField):
    """The text "nan" would pass a plain float field's limits."""

    def to_internal_value(self, data: Any) -> float:
        value = super().to_internal_value(data)
        if not math.isfinite(value):
            self.fail("invalid")
        return value


def validated(
    shape: type[serializers.Serializer[Any]], data: Any, *, partial: bool = False
) -> dict[str, Any]:
    """The checked body. A misspelt field is refused: ignoring it would change a protocol unseen."""
    serializer = shape(data=data, partial=partial)
    serializer.is_valid(raise_exception=True)
    if unknown := [name for name in data if name not in serializer.fields]:
        raise exceptions.ValidationError(dict.fromkeys(unknown[:5], "There is no such field."))
    return dict(serializer.validated_data)


def one_line_error(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every failure is `{"detail": "one line"}`: 400 for bad input, 409 for a refusal."""
    match error:
        case Refusal():
            return Response({"detail": str(error)}, status=409)
        case ImagingError():
            return Response({"detail": f"The file cannot be used: {error.cause}."}, status=400)
        case Http404():
            return Response({"detail": NOT_FOUND}, status=404)
        case RecursionError():
            return Response({"detail": "The request is nested too deeply."}, status=400)
        case TooManyFilesSent():
            return Response({"detail": "A case may have at most 100 files."}, status=400)
        case exceptions.ValidationError():
            line = " ".join(_messages(error.detail))  # it may quote half a surrogate pair
            return Response({"detail": line.encode(errors="replace").decode()}, status=400)
    return views.exception_handler(error, context)


def _messages(detail: Any, field: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            named = isinstance(key, str) and key != "non_field_errors"
            yield from _messages(inner, f"{field} {key}".strip() if named else field)
    elif isinstance(detail, list):
        for inner in detail:
            yield from _messages(inner, field)
    else:
        yield f"{field.replace('_', ' ')}: {detail}" if field else str(detail)
