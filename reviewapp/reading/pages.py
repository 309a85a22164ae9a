from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.csrf import ensure_csrf_cookie
from markdown_it import MarkdownIt

from reviewapp.accounts.services import signed_in
from reviewapp.reading.access import assignments_of, own_assignment
from reviewapp.reading.meetings import running_meeting
from reviewapp.reading.worklists import worklists
from reviewapp.studies.access import own_study
from reviewapp.studies.models import Round, Specialty, Task
from reviewapp.studies.people import active_readers


@ensure_csrf_cookie
def room(request: HttpRequest, token: str) -> HttpResponse:
    correcting = own_assignment(signed_in(request), token).task == Task.CORRECT
    template = "reading/correction.html" if correcting else "reading/room.html"
    return render(request, template, {"token": token, "back": reverse("home")})


def preview_room(request: HttpRequest, study_id: int, kind: str) -> HttpResponse:
    own_study(request, study_id)
    context = {
        "preview": reverse("api-preview", args=[study_id, kind]),
        "back": reverse("protocol", args=[study_id]),
    }
    return render(request, "reading/room.html", context)


def meeting(request: HttpRequest, token: str) -> HttpResponse:
    panels = assignments_of(signed_in(request)).filter(round__kind=Round.Kind.PANEL)
    assignment = get_object_or_404(panels, token=token)
    round = assignment.round
    to_do = [entry for each in worklists(signed_in(request), assignment) for entry in each.to_do]
    last = running_meeting(round) or round.meetings.last()
    required = round.study.required_specialties
    context = {
        "token": token,
        "round": round,
        "next": reverse("room", args=[to_do[0].token]) if to_do else reverse("home"),
        "attendees": last.attendees.all() if last else [{"specialty": name} for name in required],
        "readers": active_readers(round.study),
        "specialties": Specialty.choices,
        "required": [Specialty(name).label.lower() for name in required],
    }
    return render(request, "reading/meeting.html", context)


def guide(request: HttpRequest) -> HttpResponse:
    """The manual's own page, so that the two cannot differ."""
    text = (settings.ASSETS / "docs" / "readers.md").read_text("utf-8")
    return render(request, "reading/guide.html", {"guide": MarkdownIt("js-default").render(text)})
