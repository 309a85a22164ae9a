from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from reviewapp.accounts.access import operator_only
from reviewapp.operations.condition.services import condition


@operator_only
def site_condition(request: HttpRequest) -> HttpResponse:
    return render(request, "operator/condition.html", {"site": condition()})
