from django.urls import URLPattern, URLResolver, include, path

from reviewapp.operations.accounts import api as accounts
from reviewapp.operations.condition import api as condition
from reviewapp.operations.condition.pages import site_condition
from reviewapp.operations.erasure import api as erasure
from reviewapp.operations.erasure.pages import delete_study, erase_case
from reviewapp.operations.evidence.study_log import AuditLogView

_account = [
    path("active/", accounts.ActivationView.as_view(), name="api-activation"),
    path("operator/", accounts.OperatorRoleView.as_view(), name="api-operator-role"),
    path("reset/", accounts.ResetView.as_view(), name="api-reset"),
]
_invitations = [
    path("", accounts.SiteInvitationsView.as_view(), name="api-site-invitations"),
    path("<int:invitation_id>/", accounts.SiteInvitationView.as_view(), name="api-site-invitation"),
]
_operator: list[URLPattern | URLResolver] = [
    path("condition/", condition.ConditionView.as_view(), name="api-condition"),
    path("retry/", condition.RetryJobsView.as_view(), name="api-retry-jobs"),
    path("accounts/", accounts.AccountsView.as_view(), name="api-accounts"),
    path("accounts/<int:account_id>/", include(_account)),
    path("invitations/", include(_invitations)),
    path("second-factor/", accounts.RequirementView.as_view(), name="api-requirement"),
]
_case = [
    path("erasure/", erasure.ErasureView.as_view(), name="api-erasure"),
    path(
        "withdrawal-report/", erasure.WithdrawalReportView.as_view(), name="api-withdrawal-report"
    ),
]
_study: list[URLPattern | URLResolver] = [
    path("audit/log.csv", AuditLogView.as_view(), name="api-audit-log"),
    path("cases/<str:code>/", include(_case)),
    path("archive/", erasure.ArchiveView.as_view(), name="api-archive"),
    path("deletion/", erasure.DeletionView.as_view(), name="api-deletion"),
]
urlpatterns = [
    path("operator/", site_condition, name="operator"),
    path("operator/accounts/", accounts.accounts_page, name="operator-accounts"),
    path("studies/<int:study_id>/cases/<str:code>/erase/", erase_case, name="erase-case"),
    path("studies/<int:study_id>/delete/", delete_study, name="delete-study"),
    path("api/operator/", include(_operator)),
    path("api/studies/<int:study_id>/", include(_study)),
]
