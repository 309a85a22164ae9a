from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView

from reviewapp.web import outages, views

urlpatterns = [
    path("health", views.health, name="health"),
    path("api/schema/", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("", include("reviewapp.accounts.urls")),
    path("", include("reviewapp.studies.urls")),
    path("", include("reviewapp.cases.urls")),
    path("", include("reviewapp.imports.urls")),
    path("", include("reviewapp.reading.urls")),
    path("", include("reviewapp.corrections.urls")),
    path("", include("reviewapp.reports.urls")),
    path("", include("reviewapp.coordination.urls")),
    path("", include("reviewapp.operations.urls")),
]

handler400 = outages.bad_request
handler404 = views.not_found
handler500 = outages.server_error
