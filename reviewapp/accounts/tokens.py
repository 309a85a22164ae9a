"""Secrets that are shown once and stored as hashes, and signing in with one."""

import hashlib
import secrets
from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed, Throttled
from rest_framework.request import Request

from reviewapp.accounts import limits, second_factor
from reviewapp.accounts.models import ApiToken, User


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def is_suspended(token: ApiToken) -> bool:
    """While a second factor is required, only a token made behind one counts."""
    behind = second_factor.enrolled().filter(user=token.user_id, created_at__lte=token.created_at)
    return second_factor.is_required() and not behind.exists()


class BearerToken(TokenAuthentication):
    keyword = "Bearer"

    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        try:
            return super().authenticate(request)
        except AuthenticationFailed:
            if limits.TOKENS.admit_failure(request):
                raise
            raise Throttled(limits.WINDOW_SECONDS, "Too many bad tokens were sent.") from None

    def authenticate_credentials(self, key: str) -> tuple[User, ApiToken]:
        tokens = ApiToken.objects.select_related("user").filter(user__is_active=True)
        token = tokens.filter(digest=digest(key)).first()
        if token is None:
            raise AuthenticationFailed("This token is unknown or was revoked.")
        if is_suspended(token):
            raise AuthenticationFailed("This site requires a second factor. Make a new token.")
        return token.user, token


class BearerTokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerToken
    name = "token"
    priority = 1

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
