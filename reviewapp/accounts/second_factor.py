"""Authenticator apps: keeping their secrets, and requiring one of everyone."""

import base64
import hashlib
from collections.abc import Callable
from typing import Any

from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.models import Authenticator
from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin

from reviewapp.accounts.models import Policy, User
from reviewapp.web.prepared import prepared

AFTER_ENROLLING = "after_enrolling"
ON_THE_WAY = {"mfa_activate_totp", "account_reauthenticate", "account_logout", "health"}


def is_required() -> bool:
    return bool(_requiring_policies())


@prepared
def _requiring_policies() -> QuerySet[Policy]:
    return Policy.objects.filter(second_factor_required=True)


def enrolled() -> QuerySet[Authenticator]:
    apps: QuerySet[Authenticator] = Authenticator.objects.filter(type=Authenticator.Type.TOTP)
    return apps


def _cipher() -> Fernet:
    key = hashlib.sha256(settings.SECOND_FACTOR_KEY.encode()).digest()
    return Fernet(base64.urlsafe_b64encode(key))


class EncryptedSecrets(DefaultMFAAdapter):  # type: ignore[misc]
    error_messages = {
        **DefaultMFAAdapter.error_messages,
        "incorrect_code": "That code is wrong, or has been used. Try the next one.",
    }

    def encrypt(self, text: str) -> str:
        return _cipher().encrypt(text.encode()).decode()

    def decrypt(self, encrypted_text: str) -> str:
        try:
            return _cipher().decrypt(encrypted_text).decode()
        except InvalidToken:
            cause = "This site has lost the key to your second factor. Tell its operator."
            raise ValidationError(cause) from None

    def get_totp_issuer(self) -> str:
        return "SegJury"

    def get_totp_label(self, user: User) -> str:
        return user.username


class EnrolFirst(MiddlewareMixin):
    """While a second factor is required, a session without one can only set one up.

    Enrolling ends a person's other sessions, so every session of theirs has then shown a code.
    """

    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], *_: Any
    ) -> HttpResponse | None:
        user, match = request.user, request.resolver_match
        if not user.is_authenticated or (match and match.url_name in ON_THE_WAY):
            return None
        if not is_required() or enrolled().filter(user=user).exists():
            return None
        if request.path.startswith("/api/"):
            return JsonResponse({"detail": "Set up a second factor first."}, status=403)
        if request.method == "GET" and "text/html" in request.headers.get("Accept", ""):
            request.session[AFTER_ENROLLING] = request.path
        return redirect("mfa_activate_totp")
