"""The web application, for a WSGI server."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.urls import get_resolver
from granian.utils.proxies import wrap_wsgi_with_proxy_headers

from reviewapp.site import load_django

load_django()
_site = WSGIHandler()
get_resolver().check()  # imports the views now, not during the first visitor's request


def _unforwarded(environ: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
    """A declared proxy has had its say by now. No library below may believe anyone else."""
    environ.pop("HTTP_X_FORWARDED_FOR", None)
    return _site(environ, respond)


application = wrap_wsgi_with_proxy_headers(_unforwarded, settings.PROXIES)
