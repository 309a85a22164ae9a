from django.urls import include, path

from reviewapp.coordination import joining, pages, running_api, setup_api

_pages = [
    path("", pages.overview, name="study"),
    path("protocol/", pages.protocol, name="protocol"),
    path("cases/", pages.cases, name="cases"),
    path("people/", pages.people, name="people"),
    path("unblind/", pages.unblind, name="unblind"),
]
_endpoints = [
    path("follow-up/", setup_api.FollowUpView.as_view(), name="api-follow-up"),
    path("arms/", setup_api.ArmsView.as_view(), name="api-arms"),
    path("arms/<int:arm_id>/", setup_api.ArmView.as_view(), name="api-arm"),
    path("rounds/", setup_api.RoundsView.as_view(), name="api-rounds"),
    path("rounds/<int:number>/", setup_api.RoundView.as_view(), name="api-round"),
    path("open/", running_api.OpenStudyView.as_view(), name="api-open"),
    path("admit/", running_api.AdmitView.as_view(), name="api-admit"),
    path("cases/<str:code>/exclusion/", running_api.ExclusionView.as_view(), name="api-exclusion"),
    path("readers/<str:code>/withdraw/", running_api.WithdrawView.as_view(), name="api-withdraw"),
    path("progress/", running_api.ProgressView.as_view(), name="api-progress"),
    path("reminders/", running_api.RemindersView.as_view(), name="api-reminders"),
    path("unblind/", running_api.UnblindView.as_view(), name="api-unblind"),
]
urlpatterns = [
    path("", pages.home, name="home"),
    path("join/<slug:secret>/", joining.join, name="join"),
    path("studies/new/", pages.new_study, name="new-study"),
    path("studies/<int:study_id>/", include(_pages)),
    path("api/studies/", setup_api.StudiesView.as_view(), name="api-studies"),
    path("api/studies/<int:study_id>/", include(_endpoints)),
]
