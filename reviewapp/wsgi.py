"""The web application, for a WSGI server."""

import logging
import time
from http import HTTPMethod
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.http import HttpRequest, HttpResponseBase
from django.urls import get_resolver
from granian.utils.proxies import wrap_wsgi_with_proxy_headers

from reviewapp.site import load_django, loading

log = logging.getLogger("reviewapp.requests")


class Site(WSGIHandler):
    def __call__(self, environ: WSGIEnvironment, respond: StartResponse) -> HttpResponseBase:
        # A declared proxy has had its say by now. No library below may believe anyone else.
        environ.pop("HTTP_X_FORWARDED_FOR", None)
        return super().__call__(environ, respond)

    def get_response(self, request: HttpRequest) -> HttpResponseBase:
        """Logs the route's name, since URLs hold tokens. Static files and probes need no line."""
        started = time.monotonic()
        response = super().get_response(request)
        route = request.resolver_match.view_name if request.resolver_match else None
        if route not in (None, "health") or response.status_code >= 400:
            fields = {
                "method": request.method if request.method in HTTPMethod.__members__ else None,
                "route": route,
                "status": response.status_code,
                "ms": round(1000 * (time.monotonic() - started)),
            }
            log.info("request", extra={"fields": fields})
        return response


load_django()
application = wrap_wsgi_with_proxy_headers(Site(), settings.PROXIES)
with loading():
    get_resolver().check()  # imports the views now, not during the first visitor's request
