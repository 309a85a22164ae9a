"""What a reader may be sent of an assignment's masks. Nothing here depends on their arms."""

from typing import Any

from inference.display.bundle import join_contours, union_box
from reviewapp.allocation.models import Assignment
from reviewapp.cases.storage import read_bytes


def contours_body(assignment: Assignment) -> bytes:
    slots = assignment.slots.select_related("mask")
    return join_contours([read_bytes(slot.mask.contour_file) for slot in slots])


def framing_box(assignment: Assignment) -> Any:
    """The union of all the case's arms, also where one is shown alone."""
    compared = assignment.case.steps.filter(arm__compared=True)
    return union_box(list(compared.values_list("mask__box", flat=True)))
