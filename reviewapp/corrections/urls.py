from django.urls import include, path

from reviewapp.corrections import api

_endpoints = [
    path("sittings/", api.SittingsView.as_view(), name="api-sittings"),
    path("work/", api.WorkView.as_view(), name="api-work"),
    path("tools/<slug:tool>/", api.ToolView.as_view(), name="api-tool"),
    path("accept/", api.AcceptView.as_view(), name="api-accept"),
    path("<slug:part>.nii.gz", api.DownloadView.as_view(), name="api-download"),
    path("outside/", api.OutsideView.as_view(), name="api-outside"),
]
urlpatterns = [path("api/readings/<slug:token>/", include(_endpoints))]
