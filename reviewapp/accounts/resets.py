"""Taking an account back from whoever holds it, and handing it to its owner by a link."""

from datetime import timedelta

from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from reviewapp.accounts.models import ResetLink, User
from reviewapp.accounts.services import end_sessions
from reviewapp.accounts.tokens import digest, new_secret
from reviewapp.audit import services as audit
from reviewapp.errors import Refusal

LINK_LIFE = timedelta(days=2)
RESET = "account reset"


def usable_links() -> QuerySet[ResetLink]:
    return ResetLink.objects.filter(expires_at__gt=timezone.now(), user__is_active=True)


def find_link(secret: str) -> ResetLink | None:
    return usable_links().filter(digest=digest(secret)).select_related("user").first()


def shut_out(*, user: User) -> None:
    """End their sessions, and revoke their tokens and the reset links to or from them."""
    end_sessions(user=user)
    user.tokens.all().delete()
    ResetLink.objects.filter(Q(user=user) | Q(created_by=user)).delete()


@transaction.atomic
def reset(*, user: User, by: User | None) -> str:
    """Remove every way in. Returns the secret of the link that is then the only one."""
    user.set_unusable_password()
    user.save(update_fields=["password"])
    shut_out(user=user)
    Authenticator.objects.filter(user=user).delete()
    SocialAccount.objects.filter(user=user).delete()
    secret = new_secret()
    ResetLink.objects.create(
        user=user, digest=digest(secret), created_by=by, expires_at=timezone.now() + LINK_LIFE
    )
    audit.record(by, RESET, account=user.pk)
    return secret


def use_link(*, link: ResetLink, password: str) -> None:
    link.user.set_password(password)  # slow on purpose, so before the database is held
    with transaction.atomic():
        deleted, _ = usable_links().filter(digest=link.digest).delete()
        if not deleted:
            raise Refusal("This link has been used or has expired. Ask for a new one.")
        link.user.save(update_fields=["password"])
        audit.record(link.user, "reset link used")
