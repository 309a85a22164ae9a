from django.urls import path

from reviewapp.reports import views

urlpatterns = [
    path("studies/<int:study_id>/results/", views.results_page, name="results"),
    path("api/studies/<int:study_id>/results/", views.ResultsView.as_view(), name="api-results"),
    path(
        "api/studies/<int:study_id>/<slug:table>.csv", views.ExportView.as_view(), name="api-export"
    ),
]
