from django.urls import include, path

from reviewapp.cases import api

_endpoints = [
    path("", api.CasesView.as_view(), name="api-cases"),
    path("<str:code>/", api.CaseView.as_view(), name="api-case"),
    path("<str:code>/files/", api.CaseFilesView.as_view(), name="api-case-files"),
    path("<str:code>/retry/", api.RetryView.as_view(), name="api-case-retry"),
]
urlpatterns = [
    path("api/studies/<int:study_id>/cases/", include(_endpoints)),
    path(
        "api/studies/<int:study_id>/find-patient/",
        api.FindPatientView.as_view(),
        name="api-find-patient",
    ),
]
