from django.urls import URLPattern, URLResolver, include, path

from reviewapp.imports import api, pages

_of_an_import = [
    path("", api.ImportView.as_view(), name="api-import"),
    path("bytes/", api.BytesView.as_view(), name="api-import-bytes"),
    path("table/", api.TableView.as_view(), name="api-import-table"),
    path("table/<int:number>/", api.FoundView.as_view(), name="api-import-case"),
    path("table/<int:number>/picture/", api.ThumbnailView.as_view(), name="api-import-picture"),
    path("sheet/", api.ImportSheetView.as_view(), name="api-import-sheet"),
    path("confirm/", api.ConfirmView.as_view(), name="api-import-confirm"),
    path("retry/", api.RetryView.as_view(), name="api-import-retry"),
    path("outcomes/", api.OutcomesView.as_view(), name="api-import-outcomes"),
    path("linking-list/", api.LinkingListView.as_view(), name="api-linking-list"),
]
_endpoints: list[URLPattern | URLResolver] = [
    path("imports/", api.ImportsView.as_view(), name="api-imports"),
    path("imports/<int:import_id>/", include(_of_an_import)),
    path("sheet/", api.StudySheetView.as_view(), name="api-sheet"),
]
urlpatterns = [
    path("studies/<int:study_id>/import/", pages.import_page, name="import"),
    path("api/studies/<int:study_id>/", include(_endpoints)),
]
