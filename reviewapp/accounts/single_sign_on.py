"""Signing in at the hospital's OpenID Connect provider.

An identity is the provider's `sub`. It is linked to an account by an invitation or by the person
who is signed in to that account, and never by an email address or a name.
"""

from typing import Any

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from allauth.socialaccount.providers.openid_connect import views as provider
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import is_valid_path
from django.views.decorators.http import require_POST

from reviewapp.accounts import limits, sessions
from reviewapp.audit import services as audit
from reviewapp.web.views import notice

NEWCOMER = "newcomer"
UNKNOWN = (
    "Open your invitation link to make one. If you have an account, sign in with its password "
    "and link the two on your account page."
)


def newcomer(request: HttpRequest) -> dict[str, Any] | None:
    """Whom the provider has just vouched for, on the way to this very invitation."""
    found: dict[str, Any] | None = request.session.get(NEWCOMER)
    if not found or found["link"] != request.path:
        return None
    fresh = sessions.now() - found["at"] < settings.ACCOUNT_REAUTHENTICATION_TIMEOUT
    return found if fresh else None


@login_not_required
@require_POST
def start(request: HttpRequest, provider_id: str) -> HttpResponse:
    """Answers with a page that moves on, as `form-action 'self'` forbids a redirect elsewhere."""
    response: HttpResponse = provider.login(request, provider_id)
    if response.status_code != 302:
        return response
    page = render(request, "account/to_provider.html", {"address": response["Location"]})
    page["Refresh"] = f"0; url={response['Location']}"
    return page


class LinkedOnly(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        return False

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: Any) -> str:
        return "/account/"

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        if sociallogin.state.get("process") == "connect":
            if sociallogin.is_existing and sociallogin.user != request.user:
                text = "That sign-in belongs to another account here."
                raise ImmediateHttpResponse(notice(request, "Not linked", text, 409))
        elif not sociallogin.is_existing:
            raise ImmediateHttpResponse(_meet_stranger(request, sociallogin))

    def on_authentication_error(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        text = f"{settings.OIDC_NAME} did not confirm who you are, or cannot be reached."
        raise ImmediateHttpResponse(_refuse(request, "Not signed in", text))


def _meet_stranger(request: HttpRequest, sociallogin: SocialLogin) -> HttpResponse:
    link = sociallogin.state.get("next", "")
    match = is_valid_path(link)
    if not match or match.url_name != "join":
        return _refuse(request, "You have no account here", UNKNOWN)
    claims = sociallogin.account.get_provider_account().get_user_data()
    offered = {"name": "name", "username": "preferred_username", "email": "email"}
    request.session[NEWCOMER] = {
        "identity": sociallogin.account.uid,
        "details": {field: claims[claim] for field, claim in offered.items() if claim in claims},
        "link": link,
        "at": sessions.now(),
    }
    return redirect(link)


def _refuse(request: HttpRequest, title: str, text: str) -> HttpResponse:
    if limits.SIGN_INS.admit_failure(request):
        audit.record(None, "sign-in failed", account=None, step="single sign-on")
    return notice(request, title, text, 403)
