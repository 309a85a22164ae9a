"""The reading room as a study's readers will see it, on a phantom. Nothing is saved."""

from typing import Any

from django.http import Http404, HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from inference.display.bundle import join_contours
from reviewapp.allocation.blocks import LETTERS, draw_colours
from reviewapp.allocation.chance import split_evenly
from reviewapp.cases.models import Case
from reviewapp.cases.preview import find_preview
from reviewapp.cases.storage import read_bytes
from reviewapp.errors import Refusal
from reviewapp.reading.api import BINARY, OCTETS, slab_response
from reviewapp.reading.questionnaire import questions_to_ask
from reviewapp.reading.shapes import ReadingShape
from reviewapp.studies.access import StudyView
from reviewapp.studies.models import Round


class PhantomView(StudyView):
    phantom: dict[str, Any]
    readings: list[Any]

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if kwargs["kind"] not in Round.Kind.values:
            raise Http404
        phantom = find_preview()
        if phantom is None:
            raise Refusal("The phantom is still being made. Try again in a moment.")
        self.phantom = phantom
        arms = max(1, self.study.arms.filter(compared=True).count())
        self.readings = split_evenly(range(arms), self.study.contours_per_reading)

    @property
    def slot_count(self) -> int:
        return len(self.readings[-1])


class PreviewView(PhantomView):
    @extend_schema(responses=ReadingShape)
    def get(self, request: Request, study_id: int, kind: str) -> Response:
        """A reading of the phantom, with this study's questions for a kind of round."""
        asked = self.study.questions.filter(asked_in=kind)
        reading = {
            "alias": "Phantom",
            "practice": False,
            "kind": kind,
            "study": self.study,
            "slots": [
                {"letter": letter, "colour": colour}
                for letter, colour in zip(LETTERS, draw_colours(self.slot_count), strict=False)
            ],
            "questions": questions_to_ask(asked, all_arms_shown=len(self.readings) == 1),
            "header": self.phantom["header"],
            "box": self.phantom["box"],
            "position": None,
        }
        return Response(ReadingShape(reading).data)


class PreviewSlabView(PhantomView):
    @extend_schema(responses=BINARY)
    def get(self, request: Request, study_id: int, kind: str, index: int) -> HttpResponse:
        """A few slices of the phantom."""
        phantom = Case(folder=self.phantom["folder"], slab_count=self.phantom["slabs"])
        return slab_response(phantom, index)


class PreviewContoursView(PhantomView):
    @extend_schema(responses=BINARY)
    def get(self, request: Request, study_id: int, kind: str) -> HttpResponse:
        """Made-up contours of the phantom."""
        names = (f"{self.phantom['folder']}/contour-{index}" for index in range(self.slot_count))
        return HttpResponse(join_contours([read_bytes(name) for name in names]), OCTETS)
