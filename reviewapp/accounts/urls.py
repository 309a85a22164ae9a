"""Only these of allauth's pages are served: it has more, for signing up and for email."""

from allauth.account import views as allauth
from allauth.mfa.base import views as mfa
from allauth.mfa.recovery_codes import views as codes
from allauth.mfa.totp import views as totp
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.conf import settings
from django.urls import include, path
from django.views.generic import TemplateView

from reviewapp.accounts import api, pages, single_sign_on

_provider = {"provider_id": settings.OIDC_ID}
_second_factor = [
    path("", totp.activate_totp, name="mfa_activate_totp"),
    path("done/", pages.after_second_factor, name="mfa_index"),
    path("remove/", totp.deactivate_totp, name="mfa_deactivate_totp"),
    path("codes/", codes.view_recovery_codes, name="mfa_view_recovery_codes"),
    path("codes/new/", codes.generate_recovery_codes, name="mfa_generate_recovery_codes"),
    path("confirm/", mfa.reauthenticate, name="mfa_reauthenticate"),
]
urlpatterns = [
    path("sign-in/", allauth.login, name="account_login"),
    path("sign-in/code/", mfa.authenticate, name="mfa_authenticate"),
    path("sign-in/provider/", single_sign_on.start, _provider, name="openid_connect_login"),
    path("sign-in/provider/callback/", oidc.callback, _provider, name="openid_connect_callback"),
    path("sign-out/", allauth.logout, name="account_logout"),
    path("reset/<slug:secret>/", pages.reset, name="reset"),
    path("account/", pages.account, name="account"),
    path("account/back/", TemplateView.as_view(template_name="account/back.html"), name="back"),
    path("account/password/", pages.change_password, name="account_change_password"),
    path("account/confirm/", allauth.reauthenticate, name="account_reauthenticate"),
    path("account/second-factor/", include(_second_factor)),
    path("account/inactive/", allauth.account_inactive, name="account_inactive"),
    path("api/account/", api.ProfileView.as_view(), name="api-account"),
    path("api/account/single-sign-on/", api.SingleSignOnView.as_view(), name="api-single-sign-on"),
    path("api/account/tokens/", api.TokensView.as_view(), name="api-tokens"),
    path("api/account/tokens/<int:token_id>/", api.TokenView.as_view(), name="api-token"),
]
