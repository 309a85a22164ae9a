"""The command for an operator who cannot sign in."""

import click

from reviewapp.cli.site import prepare


@click.command("reset-account")
@click.argument("username")
def reset_account(username: str) -> None:
    """Print a one-time link that sets a new password for an account.

    The old password, second factor, single sign-on, sessions and tokens stop working at once.
    An account that was switched off is switched on.
    """
    prepare()
    from django.conf import settings
    from django.urls import reverse

    from reviewapp.accounts.models import User
    from reviewapp.operations.accounts import services

    user = User.objects.filter(username=username.strip().lower()).first()
    if user is None:
        operators = User.objects.filter(is_operator=True).values_list("username", flat=True)
        known = ", ".join(sorted(operators)) or "none"
        raise click.ClickException(f"No account is named {username}. The operators: {known}.")
    if not user.is_active:
        services.set_active(user=user, active=True, by=None)
    path = reverse("reset", args=[services.reset_account(user=user, by=None)])
    click.echo(f"Give this link to {user.name}. It works once, for two days.")
    if not settings.SITE_URL:
        click.echo("If the site is not on port 8000, change the number.")
    click.echo(f"{settings.SITE_URL or 'http://127.0.0.1:8000'}{path}")


COMMANDS = [reset_account]
