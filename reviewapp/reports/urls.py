from django.urls import URLPattern, URLResolver, include, path

from reviewapp.reports import api, downloads, pages

_case = [
    path("", api.UnblindedCaseView.as_view(), name="api-unblinded-case"),
    path("scan/<int:index>/", api.UnblindedSlabView.as_view(), name="api-unblinded-slab"),
    path("contours/", api.UnblindedContoursView.as_view(), name="api-unblinded-contours"),
    path("figure/", api.CaseFigureView.as_view(), name="api-case-figure"),
    path("masks/<int:mask_id>.<str:suffix>", downloads.MaskView.as_view(), name="api-named-mask"),
]
_study: list[URLPattern | URLResolver] = [
    path("results/", api.ResultsView.as_view(), name="api-results"),
    path("results/cases/<slug:code>/", include(_case)),
    path("measuring/", api.MeasuringView.as_view(), name="api-measuring"),
    path("cases-needed/", api.CasesNeededView.as_view(), name="api-cases-needed"),
    path("<slug:table>.csv", downloads.TableView.as_view(), name="api-export"),
    path("data.xlsx", downloads.WorkbookView.as_view(), name="api-workbook"),
    path("report.pdf", downloads.ReportView.as_view(), name="api-report"),
    path("protocol.pdf", downloads.ProtocolView.as_view(), name="api-protocol-pdf"),
    path("figures/<slug:figure>.<slug:suffix>", downloads.FigureView.as_view(), name="api-figure"),
    path("case-folders.zip", downloads.CaseFoldersView.as_view(), name="api-case-folders"),
    path("dicom.zip", downloads.DicomView.as_view(), name="api-dicom"),
]
urlpatterns = [
    path("studies/<int:study_id>/results/", pages.results, name="results"),
    path("studies/<int:study_id>/results/<slug:figure>.svg", pages.figure, name="results-figure"),
    path("studies/<int:study_id>/results/cases/<slug:code>/", pages.case, name="unblinded-case"),
    path("api/studies/<int:study_id>/", include(_study)),
]
