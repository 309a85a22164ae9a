"""The page behind an invitation link. Only a POST uses it up, since mail scanners open links."""

from typing import Any

from allauth.account.utils import perform_login
from django.contrib.auth.decorators import login_not_required
from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from reviewapp.accounts import limits, single_sign_on
from reviewapp.accounts.forms import DetailsForm, NewAccountForm
from reviewapp.accounts.models import User
from reviewapp.accounts.services import creating_user, link_identity
from reviewapp.coordination import stages
from reviewapp.errors import Refusal
from reviewapp.studies.models import Invitation
from reviewapp.studies.people import find_invitation


@login_not_required
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = find_invitation(secret)
    if invitation is None:
        return limits.dead_link(request)
    posted = request.method == "POST"
    newcomer = single_sign_on.newcomer(request)
    initial = {"name": invitation.invitee, **(newcomer["details"] if newcomer else {})}
    form_type = DetailsForm if newcomer else NewAccountForm
    form = form_type(request.POST if posted else None, initial=initial)
    error = ""
    try:
        if posted and isinstance(request.user, User):
            stages.join(invitation=invitation, user=request.user)
            return redirect("home")
        if posted and form.is_valid():
            user = _join_as_new_user(invitation, form.cleaned_data, newcomer)
            request.session.pop(single_sign_on.NEWCOMER, None)
            response: HttpResponse = perform_login(request, user)
            return response
    except Refusal as refusal:
        error = str(refusal)
    except IntegrityError:
        error = "That user name has just been taken."
    context = {"invitation": invitation, "form": form, "error": error, "newcomer": newcomer}
    return render(request, "account/join.html", context)


def _join_as_new_user(
    invitation: Invitation, typed: dict[str, Any], newcomer: dict[str, Any] | None
) -> User:
    details = {name: typed[name] for name in ("username", "name", "email")}
    with creating_user(**details, password=typed.get("password")) as user:
        if newcomer:
            link_identity(user=user, identity=newcomer["identity"])
        stages.join(invitation=invitation, user=user)
    return user
