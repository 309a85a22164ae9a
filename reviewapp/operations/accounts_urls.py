from django.urls import include, path

from reviewapp.operations import accounts_api as api

_account = [
    path("active/", api.ActivationView.as_view(), name="api-activation"),
    path("operator/", api.OperatorRoleView.as_view(), name="api-operator-role"),
    path("reset/", api.ResetView.as_view(), name="api-reset"),
]
_invitations = [
    path("", api.SiteInvitationsView.as_view(), name="api-site-invitations"),
    path("<int:invitation_id>/", api.SiteInvitationView.as_view(), name="api-site-invitation"),
]
urlpatterns = [
    path("operator/accounts/", api.accounts_page, name="operator-accounts"),
    path("api/operator/accounts/", api.AccountsView.as_view(), name="api-accounts"),
    path("api/operator/accounts/<int:account_id>/", include(_account)),
    path("api/operator/invitations/", include(_invitations)),
    path("api/operator/second-factor/", api.RequirementView.as_view(), name="api-requirement"),
]
