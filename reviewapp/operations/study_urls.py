from django.urls import include, path

from reviewapp.operations import study_api as api
from reviewapp.operations import study_pages as pages

_endpoints = [
    path("audit/log.csv", api.AuditLogView.as_view(), name="api-audit-log"),
    path("cases/<str:code>/erasure/", api.ErasureView.as_view(), name="api-erasure"),
    path(
        "cases/<str:code>/withdrawal-report/",
        api.WithdrawalReportView.as_view(),
        name="api-withdrawal-report",
    ),
    path("archive/", api.ArchiveView.as_view(), name="api-archive"),
    path("deletion/", api.DeletionView.as_view(), name="api-deletion"),
]
urlpatterns = [
    path("studies/<int:study_id>/cases/<str:code>/erase/", pages.erase_case, name="erase-case"),
    path("studies/<int:study_id>/delete/", pages.delete_study, name="delete-study"),
    path("api/studies/<int:study_id>/", include(_endpoints)),
]
