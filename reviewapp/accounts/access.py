"""What only an operator may reach, and what no token may change."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from rest_framework.permissions import SAFE_METHODS, IsAuthenticated
from rest_framework.request import Request
from rest_framework.views import APIView

from reviewapp.accounts.models import User
from reviewapp.accounts.services import signed_in

Page = Callable[..., HttpResponse]


class ChangedInPerson(IsAuthenticated):
    message = "A token cannot change accounts. Sign in to do this."

    def has_permission(self, request: Request, view: APIView) -> bool:
        allowed = request.auth is None or request.method in SAFE_METHODS
        return allowed and super().has_permission(request, view)


def operator(request: HttpRequest) -> User:
    """To anyone else it is the same 404 as an unknown address."""
    user = signed_in(request)
    if not user.is_operator:
        raise Http404
    return user


def operator_only(page: Page) -> Page:
    @wraps(page)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        operator(request)
        return page(request, *args, **kwargs)

    return guarded


class OperatorView(APIView):
    """An endpoint for the site's operators."""

    user: User

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.user = operator(request)
