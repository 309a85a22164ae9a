from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest
from django.urls import reverse

from reviewapp.accounts import limits, sessions
from reviewapp.accounts.models import User
from reviewapp.audit import services as audit

TOO_MANY = "There have been too many failed tries. Try again later, or ask the site’s operator."


class InvitationOnly(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = {
        **DefaultAccountAdapter.error_messages,
        "username_password_mismatch": "The user name or the password is wrong.",
        "too_many_login_attempts": TOO_MANY,
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def add_message(self, *args: Any, **kwargs: Any) -> None:
        """The page that follows already shows what happened."""

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return "/account/?changed=password"

    def pre_authenticate(self, request: HttpRequest, **credentials: Any) -> None:
        if limits.SIGN_INS.reached(request):
            raise self.validation_error("too_many_login_attempts")
        super().pre_authenticate(request, **credentials)

    def authentication_failed(self, request: HttpRequest, **credentials: Any) -> None:
        """The typed name is not kept: people type their passwords there."""
        limits.SIGN_INS.admit_failure(request)
        named = User.objects.filter(username=credentials.get("username", "").lower()).first()
        audit.record(None, "sign-in failed", account=named.pk if named else None, step="password")

    def is_reauthentication_required(self, **kwargs: Any) -> bool:
        return not sessions.began_recently(self.request)

    def get_reauthentication_methods(self, user: User) -> list[dict[str, str]]:
        """Someone with single sign-on alone shows who they are by signing in again."""
        again = {"id": "again", "description": "Sign in again", "url": reverse("account_logout")}
        return super().get_reauthentication_methods(user) or [again]
