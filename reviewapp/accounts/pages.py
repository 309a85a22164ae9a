"""One's own account, and the page behind a reset link."""

from allauth.account import views as allauth
from allauth.account.utils import perform_login
from allauth.core import ratelimit
from allauth.mfa.models import Authenticator
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from reviewapp.accounts import limits, resets, second_factor
from reviewapp.accounts.forms import NewPasswordForm
from reviewapp.accounts.services import identities, signed_in
from reviewapp.accounts.tokens import is_suspended
from reviewapp.errors import Refusal


def account(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    context = {
        "tokens": [(token, is_suspended(token)) for token in user.tokens.order_by("pk")],
        "enrolled": second_factor.enrolled().filter(user=user).exists(),
        "linked": identities().filter(user=user).exists(),
    }
    codes = Authenticator.objects.filter(user=user, type=Authenticator.Type.RECOVERY_CODES)
    used = sum(each.data["used_mask"].bit_count() for each in codes)
    return render(request, "account/profile.html", {**context, "codes_used": used})


def change_password(request: HttpRequest) -> HttpResponse:
    """Someone with single sign-on alone cannot add one, so the hospital can still shut them out."""
    if not signed_in(request).has_usable_password():
        return redirect("account")
    response: HttpResponse = allauth.password_change(request)
    return response


def after_second_factor(request: HttpRequest) -> HttpResponse:
    """Back to where someone was when they were made to enrol."""
    return redirect(request.session.pop(second_factor.AFTER_ENROLLING, "account"))


@login_not_required
def reset(request: HttpRequest, secret: str) -> HttpResponse:
    link = resets.find_link(secret)
    if link is None:
        return limits.dead_link(request)
    form = NewPasswordForm(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return render(request, "account/reset.html", {"form": form, "owner": link.user})
    try:
        resets.use_link(link=link, password=form.cleaned_data["password"])
    except Refusal:
        return limits.dead_link(request)
    for key in (f"login:{link.user.username}", f"mfa-auth-user-{link.user.pk}"):
        ratelimit.clear(request, action="login_failed", key=key)
    logout(request)
    response: HttpResponse = perform_login(request, link.user)
    return response
