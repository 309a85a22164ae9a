"""The page behind an invitation link. Only a POST uses it up, since mail scanners open links."""

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from reviewapp.accounts.forms import NewAccountForm
from reviewapp.accounts.models import User
from reviewapp.accounts.services import create_user
from reviewapp.coordination import stages
from reviewapp.errors import Refusal
from reviewapp.studies.models import Invitation
from reviewapp.studies.people import find_invitation
from reviewapp.web.views import notice


@login_not_required
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = find_invitation(secret)
    if invitation is None:
        text = "It has been used or has expired. If you used it, sign in; if not, ask for another."
        return notice(request, "This link no longer works", text, 404)
    posted = request.method == "POST"
    form = NewAccountForm(request.POST if posted else None, initial={"name": invitation.invitee})
    error = ""
    try:
        if posted and isinstance(request.user, User):
            stages.join(invitation=invitation, user=request.user)
            return redirect("home")
        if posted and form.is_valid():
            login(request, _join_as_new_user(invitation, form))
            return redirect("home")
    except Refusal as refusal:
        error = str(refusal)
    except IntegrityError:
        error = "That user name has just been taken."
    context = {"invitation": invitation, "form": form, "error": error}
    return render(request, "account/join.html", context)


@transaction.atomic
def _join_as_new_user(invitation: Invitation, form: NewAccountForm) -> User:
    details = {name: form.cleaned_data[name] for name in ("username", "name", "password", "email")}
    user = create_user(**details)
    stages.join(invitation=invitation, user=user)
    return user
