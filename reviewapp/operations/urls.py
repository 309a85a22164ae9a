from django.urls import path

from reviewapp.operations import api, pages

urlpatterns = [
    path("operator/", pages.site_condition, name="operator"),
    path("api/operator/condition/", api.ConditionView.as_view(), name="api-condition"),
    path("api/operator/retry/", api.RetryJobsView.as_view(), name="api-retry-jobs"),
]
