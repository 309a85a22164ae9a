from django.urls import include, path

from reviewapp.reading import api, pages, preview

_reading = [
    path("", api.ReadingView.as_view(), name="api-reading"),
    path("scan/<int:index>/", api.SlabView.as_view(), name="api-slab"),
    path("contours/", api.ContoursView.as_view(), name="api-contours"),
    path("open/", api.OpenView.as_view(), name="api-open-reading"),
    path("changes/", api.ChangesView.as_view(), name="api-changes"),
    path("answers/", api.AnswersView.as_view(), name="api-answers"),
    path("finish/", api.FinishView.as_view(), name="api-finish"),
    path("meeting/", api.MeetingView.as_view(), name="api-meeting"),
]
_preview = [
    path("", preview.PreviewView.as_view(), name="api-preview"),
    path("scan/<int:index>/", preview.PreviewSlabView.as_view(), name="api-preview-slab"),
    path("contours/", preview.PreviewContoursView.as_view(), name="api-preview-contours"),
]
urlpatterns = [
    path("guide/", pages.guide, name="guide"),
    path("read/<slug:token>/", pages.room, name="room"),
    path("read/<slug:token>/meeting/", pages.meeting, name="meeting"),
    path("studies/<int:study_id>/preview/<slug:kind>/", pages.preview_room, name="preview"),
    path("api/worklists/", api.WorklistsView.as_view(), name="api-worklists"),
    path("api/readings/<slug:token>/", include(_reading)),
    path("api/studies/<int:study_id>/preview/<slug:kind>/", include(_preview)),
]
