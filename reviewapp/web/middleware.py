"""What holds for every request and response."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin

CONTENT_POLICY = (
    "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)
ORDINARY_BODY_BYTES = 2 * 2**20


class PrivateResponses(MiddlewareMixin):
    """No cache keeps a response, and no page runs or fetches anything from elsewhere."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response["Cache-Control"] = "private, no-store"
        response.setdefault("Content-Security-Policy", CONTENT_POLICY)
        return response


class BodyLimit(MiddlewareMixin):
    """Refuses a large body before reading it. A view may raise its limit with `body_bytes`."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], *_: Any
    ) -> HttpResponse | None:
        limit = getattr(getattr(view, "view_class", None), "body_bytes", ORDINARY_BODY_BYTES)
        length = str(request.META.get("CONTENT_LENGTH", ""))
        if length.isdecimal() and int(length) > limit:
            detail = f"The request is larger than the limit of {limit // 2**20:,} MB."
            return JsonResponse({"detail": detail}, status=413)
        return None
