"""Responses that belong to no app."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from reviewapp.web.api import NOT_FOUND


def site_link(request: HttpRequest, path: str) -> str:
    """A link that works for someone else."""
    return settings.SITE_URL + path if settings.SITE_URL else request.build_absolute_uri(path)


def notice(request: HttpRequest, title: str, text: str, status: int) -> HttpResponse:
    return render(request, "notice.html", {"title": title, "text": text}, status=status)


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return JsonResponse({"status": "ok"})


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": NOT_FOUND}, status=404)
    return notice(request, "Not found", NOT_FOUND, 404)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return notice(request, "This page had expired", "Go back, reload it and try again.", 403)
