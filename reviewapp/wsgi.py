"""The web application, for a WSGI server."""

from django.core.handlers.wsgi import WSGIHandler
from django.urls import get_resolver

from reviewapp.site import load_django

load_django()
application = WSGIHandler()
get_resolver().check()  # imports the views now, not during the first visitor's request
