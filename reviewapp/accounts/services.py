from collections.abc import Iterator
from contextlib import contextmanager

from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.http import HttpRequest

from reviewapp.accounts import second_factor
from reviewapp.accounts.models import ApiToken, Policy, User
from reviewapp.accounts.tokens import digest, new_secret
from reviewapp.audit import services as audit
from reviewapp.errors import Refusal


def signed_in(request: HttpRequest) -> User:
    """The request's user. Middleware and permissions have turned visitors away already."""
    assert isinstance(request.user, User)
    return request.user


@contextmanager
def creating_user(
    *, username: str, name: str, password: str | None, email: str = ""
) -> Iterator[User]:
    """The block shares the account's transaction."""
    user = User(username=username.lower(), name=name, email=email)
    user.set_password(password)  # slow on purpose, so before the database is held
    with transaction.atomic():
        user.save()
        audit.record(user, "account created")
        yield user


def create_user(*, username: str, name: str, password: str | None, email: str = "") -> User:
    with creating_user(username=username, name=name, password=password, email=email) as user:
        return user


def identities() -> QuerySet[SocialAccount]:
    """Those of an earlier provider do not count: its `sub` may be someone else's at this one."""
    linked: QuerySet[SocialAccount] = SocialAccount.objects.filter(provider=settings.OIDC_ID)
    return linked


@transaction.atomic
def link_identity(*, user: User, identity: str) -> None:
    identities().create(user=user, provider=settings.OIDC_ID, uid=identity)
    audit.record(user, "single sign-on linked")


@transaction.atomic
def unlink_identities(*, user: User) -> None:
    if not user.has_usable_password():
        raise Refusal("You have no password, so you could not sign in again.")
    identities().filter(user=user).delete()
    audit.record(user, "single sign-on unlinked")


def end_sessions(*, user: User) -> None:
    User.objects.filter(pk=user.pk).update(session_generation=F("session_generation") + 1)
    user.refresh_from_db(fields=["session_generation"])


@transaction.atomic
def require_second_factor(*, required: bool, by: User) -> None:
    if required and not second_factor.enrolled().filter(user=by).exists():
        raise Refusal("Set up your own second factor first, on your account page.")
    Policy.objects.update_or_create(pk=1, defaults={"second_factor_required": required})
    audit.record(by, "second factor required" if required else "second factor made optional")


def allow_to_coordinate(*, user: User, as_operator: bool = False) -> None:
    user.may_create_studies = True
    user.is_operator |= as_operator
    user.save(update_fields=["may_create_studies", *(["is_operator"] if as_operator else [])])


def update_profile(*, user: User, name: str, email: str) -> None:
    user.name, user.email = name, email
    user.save(update_fields=["name", "email"])


@transaction.atomic
def create_token(*, user: User, name: str) -> tuple[ApiToken, str]:
    secret = new_secret()
    token = user.tokens.create(name=name, digest=digest(secret))
    audit.record(user, "token created", token=token.pk)
    return token, secret


@transaction.atomic
def revoke_token(*, token: ApiToken) -> None:
    audit.record(token.user, "token revoked", token=token.pk)
    token.delete()
