"""A study's members, and the links that invite them."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from reviewapp.accounts.models import User
from reviewapp.accounts.services import allow_to_coordinate
from reviewapp.accounts.tokens import digest, new_secret
from reviewapp.audit import services as audit
from reviewapp.errors import Refusal
from reviewapp.studies.access import BLINDED, lock
from reviewapp.studies.models import Invitation, Membership, Role, Study

INVITATION_LIFE = timedelta(days=14)


def active_readers(study: Study) -> QuerySet[Membership]:
    return study.members.filter(role=Role.READER, ended_at=None).select_related("user")


def usable_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(used_by=None, expires_at__gt=timezone.now())


def find_invitation(secret: str) -> Invitation | None:
    return usable_invitations().filter(digest=digest(secret)).select_related("study").first()


@transaction.atomic
def invite(
    *,
    study: Study | None,
    by: User | None,
    role: str = Role.READER,
    invitee: str = "",
    hands_over: bool = False,
    makes_operator: bool = False,
) -> tuple[Invitation, str]:
    """The invitation, and the secret for its link, which is not kept."""
    if hands_over and role != Role.COORDINATOR:
        raise Refusal("A study can only be handed to a coordinator.")
    if study and role == Role.READER:
        lock(study, *BLINDED)
    secret = new_secret()
    invitation = Invitation.objects.create(
        study=study,
        role=role,
        invitee=invitee,
        hands_over=hands_over,
        makes_operator=makes_operator,
        digest=digest(secret),
        created_by=by,
        expires_at=timezone.now() + INVITATION_LIFE,
    )
    offered = "operator" if makes_operator else role
    audit.record(by, "invited", invitation.study_id, invitation=invitation.pk, role=offered)
    return invitation, secret


@transaction.atomic
def revoke_invitation(*, invitation: Invitation, by: User) -> None:
    Invitation.objects.filter(pk=invitation.pk).update(expires_at=timezone.now())
    audit.record(by, "invitation revoked", invitation.study_id, invitation=invitation.pk)


@transaction.atomic
def invite_first_operator() -> str | None:
    """A new link while the site has no operator. It replaces any earlier one."""
    if User.objects.filter(is_operator=True).exists():
        return None
    usable_invitations().filter(study=None).update(expires_at=timezone.now())
    return invite(study=None, by=None, role=Role.COORDINATOR, makes_operator=True)[1]


@transaction.atomic
def use_invitation(*, invitation: Invitation, user: User) -> Membership | None:
    study = invitation.study
    if study:
        lock(study)
    if not usable_invitations().filter(pk=invitation.pk).update(used_by=user):
        raise Refusal("This link has been used or has expired. Ask for a new one.")
    audit.record(user, "invitation used", invitation.study_id, invitation=invitation.pk)
    if invitation.role == Role.COORDINATOR:
        allow_to_coordinate(user=user, as_operator=invitation.makes_operator)
    if study is None:
        return None
    if invitation.hands_over and user == invitation.created_by:
        raise Refusal("This link hands the study over. Send it to the new coordinator.")
    already = study.members.filter(user=user, role=invitation.role, ended_at=None).first()
    if already and not invitation.hands_over:
        raise Refusal(f"You are already a {invitation.role} of this study.")
    member = already or add_member(study=study, user=user, role=invitation.role)
    if invitation.hands_over:
        leaving = study.members.get(user=invitation.created_by, role=Role.COORDINATOR)
        end_membership(member=leaving, by=user)
    return member


@transaction.atomic
def add_member(*, study: Study, user: User, role: str) -> Membership:
    lock(study, *(BLINDED if role == Role.READER else ()))
    roles = {member.role: member for member in study.members.filter(user=user)}
    if role == Role.READER and Role.READER in roles:
        raise Refusal("You were withdrawn from this study, and cannot join it again.")
    if not study.pilot:
        reading = Role.READER in roles and roles[Role.READER].ended_at is None
        if role == Role.READER and Role.COORDINATOR in roles:
            raise Refusal("Whoever has coordinated a study cannot read it blind.")
        if role == Role.COORDINATOR and reading and study.stage in BLINDED:
            raise Refusal("A reader cannot coordinate the same study until it is unblinded.")
    member, _ = study.members.update_or_create(
        user=user,
        role=role,
        defaults={"ended_at": None},
        create_defaults={"number": study.members.filter(role=role).count() + 1},
    )
    audit.record(user, "joined", study.pk, member=member.pk, role=role)
    return member


@transaction.atomic
def end_membership(*, member: Membership, by: User) -> None:
    """The links that a leaving coordinator gave out stop working: they could let them back in."""
    now = timezone.now()
    Membership.objects.filter(pk=member.pk).update(ended_at=now)
    if member.role == Role.COORDINATOR:
        theirs = usable_invitations().filter(study=member.study, created_by=member.user)
        theirs.filter(role=Role.COORDINATOR).update(expires_at=now)
    audit.record(by, "left", member.study_id, member=member.pk)
