from django.db import transaction
from django.http import HttpRequest

from reviewapp.accounts.models import ApiToken, User
from reviewapp.accounts.tokens import digest, new_secret
from reviewapp.audit import services as audit


def signed_in(request: HttpRequest) -> User:
    """The request's user. Middleware and permissions have turned visitors away already."""
    assert isinstance(request.user, User)
    return request.user


@transaction.atomic
def create_user(*, username: str, name: str, password: str, email: str = "") -> User:
    user = User(username=username.lower(), name=name, email=email)
    user.set_password(password)
    user.save()
    audit.record(user, "account created")
    return user


def allow_to_coordinate(*, user: User, as_operator: bool = False) -> None:
    user.may_create_studies = True
    user.is_operator |= as_operator
    user.save(update_fields=["may_create_studies", "is_operator"])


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
