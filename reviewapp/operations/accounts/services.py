from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from reviewapp.accounts import resets
from reviewapp.accounts.models import ResetLink, User
from reviewapp.audit import services as audit
from reviewapp.audit.models import Entry
from reviewapp.errors import Refusal
from reviewapp.studies.access import BLINDED
from reviewapp.studies.models import Invitation, Membership, Role
from reviewapp.studies.people import usable_invitations

SAME_STUDY = (
    "You have a part in a blinded study with this person, or an operator who invited you or reset "
    "your account has. So you cannot hold the link to their account. Ask another operator, or "
    "whoever runs the server: segjury reset-account {}"
)


def _blind_roles(user: User) -> QuerySet[Membership]:
    return user.memberships.filter(ended_at=None, study__stage__in=BLINDED, study__pilot=False)


def _possible_holders(operator: User) -> set[int]:
    """They, and whoever has held a link to their role or their account, and so on back."""
    invited = Invitation.objects.filter(makes_operator=True).values_list("used_by", "created_by")
    reset = Entry.objects.filter(action=resets.RESET).values_list("details__account", "actor_id")
    links, holders = [*invited, *reset], {operator.pk}
    while more := {giver for taker, giver in links if giver and taker in holders} - holders:
        holders |= more
    return holders


def _would_break_a_blind(operator: User, user: User) -> bool:
    """Whether the account would let the operator read, or coordinate, a study that they are in.

    A role that the operator has left still counts. A fellow coordinator's account adds nothing.
    """
    theirs = Membership.objects.filter(user__in=_possible_holders(operator))
    read_in = theirs.filter(role=Role.READER).values("study")
    conflict = Q(role=Role.READER, study__in=theirs.values("study")) | Q(study__in=read_in)
    return _blind_roles(user).filter(conflict).exists()


def _expire_invitations(user: User) -> None:
    """Whoever held the account may have kept one, as a way back in."""
    usable_invitations().filter(created_by=user).update(expires_at=timezone.now())


@transaction.atomic
def reset_account(*, user: User, by: User | None) -> str:
    """The secret for a link that sets a new password. `by` is None at the server's command line."""
    if by == user:
        raise Refusal("Change your own password on your account page.")
    if by and _would_break_a_blind(by, user):
        raise Refusal(SAME_STUDY.format(user.username))
    if not user.is_active:
        raise Refusal("This account is switched off. Switch it on first.")
    _expire_invitations(user)
    for member in _blind_roles(user):
        audit.record(by, "member reset", member.study_id, member=member.pk)
    return resets.reset(user=user, by=by)


@transaction.atomic
def set_active(*, user: User, active: bool, by: User | None) -> None:
    """Their answers and roles stay. Switching an account on again revives no session or token."""
    if by == user:
        raise Refusal("Another operator must do this to your account.")
    user.is_active = active
    user.save(update_fields=["is_active"])
    if not active:
        resets.shut_out(user=user)
        _expire_invitations(user)
    audit.record(by, "account switched on" if active else "account switched off", account=user.pk)


@transaction.atomic
def remove_operator(*, user: User, by: User) -> None:
    if by == user:
        raise Refusal("Another operator must do this to your account.")
    user.is_operator = False
    user.save(update_fields=["is_operator"])
    usable_invitations().filter(created_by=user, study=None).update(expires_at=timezone.now())
    ResetLink.objects.filter(created_by=user).delete()
    audit.record(by, "operator removed", account=user.pk)
