from django.urls import include, path

from reviewapp.studies import api

_endpoints = [
    path("", api.ProtocolView.as_view(), name="api-study"),
    path("questions/", api.QuestionsView.as_view(), name="api-questions"),
    path("questions/<int:question_id>/", api.QuestionView.as_view(), name="api-question"),
    path("rounds/<int:number>/close/", api.CloseRoundView.as_view(), name="api-round-close"),
    path("rounds/<int:number>/release/", api.ReleaseRoundView.as_view(), name="api-round-release"),
    path("invitations/", api.InvitationsView.as_view(), name="api-invitations"),
    path("invitations/<int:invitation_id>/", api.InvitationView.as_view(), name="api-invitation"),
]
urlpatterns = [
    path("api/models/", api.ModelsView.as_view(), name="api-models"),
    path("api/studies/<int:study_id>/", include(_endpoints)),
]
