"""What Django and allauth do to an account, written to the audit log."""

from typing import Any

from allauth.account import signals as account
from allauth.mfa import signals as mfa
from allauth.mfa.models import Authenticator
from allauth.socialaccount import signals as social
from django.contrib.auth import signals as auth
from django.contrib.auth import update_session_auth_hash
from django.dispatch import receiver
from django.http import HttpRequest

from reviewapp.accounts import services, sessions
from reviewapp.accounts.models import User
from reviewapp.audit import services as audit


@receiver(auth.user_logged_in)
def begin_session(request: HttpRequest, **_: Any) -> None:
    sessions.begin(request)


@receiver(account.user_logged_in)
def signed_in(user: User, sociallogin: Any = None, **_: Any) -> None:
    by_provider = sociallogin or not user.has_usable_password()
    audit.record(user, "signed in", method="single sign-on" if by_provider else "password")


@receiver(auth.user_logged_out)
def signed_out(user: User | None, **_: Any) -> None:
    if user:
        audit.record(user, "signed out")


@receiver(account.password_changed)
def password_changed(user: User, **_: Any) -> None:
    audit.record(user, "password changed")


@receiver(social.social_account_added)
def linked(sociallogin: Any, **_: Any) -> None:
    audit.record(sociallogin.user, "single sign-on linked")


@receiver(mfa.authentication_failed)
def wrong_code(user: User, **_: Any) -> None:
    audit.record(None, "sign-in failed", account=user.pk, step="second factor")


@receiver(mfa.authenticator_used)
def code_used(user: User, authenticator: Authenticator, **_: Any) -> None:
    if authenticator.type == Authenticator.Type.RECOVERY_CODES:
        audit.record(user, "recovery code used")


@receiver(mfa.authenticator_added)
def enrolled(request: HttpRequest, user: User, authenticator: Authenticator, **_: Any) -> None:
    if authenticator.type == Authenticator.Type.TOTP:
        services.end_sessions(user=user)
        update_session_auth_hash(request, user)  # all but this one
        audit.record(user, "second factor added")


@receiver(mfa.authenticator_removed)
def unenrolled(user: User, authenticator: Authenticator, **_: Any) -> None:
    if authenticator.type == Authenticator.Type.TOTP:
        audit.record(user, "second factor removed")


@receiver(mfa.authenticator_reset)
def codes_renewed(user: User, **_: Any) -> None:
    audit.record(user, "recovery codes renewed")
