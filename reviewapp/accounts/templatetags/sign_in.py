"""What allauth's pages need to know of this site."""

from django import template
from django.conf import settings

from reviewapp.accounts import second_factor

register = template.Library()
register.simple_tag(second_factor.is_required, name="second_factor_required")


@register.simple_tag
def provider_name() -> str:
    """Empty on a site without single sign-on."""
    return settings.OIDC_NAME if settings.SOCIALACCOUNT_PROVIDERS else ""
