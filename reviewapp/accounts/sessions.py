"""When a session ends: after a spell without input, and in any case after a working day."""

import time
from contextlib import suppress

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.base import UpdateError
from django.core.cache import cache
from django.http import HttpRequest
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

from reviewapp.accounts.models import CacheEntry, User
from reviewapp.audit import services as audit

SIGNED_IN_AT, ACTIVE_AT = "signed_in_at", "active_at"
NOTE_EVERY_SECONDS = 60
CLEAR_EVERY_SECONDS = 600


def now() -> float:
    return time.time()


def begin(request: HttpRequest) -> None:
    """Also clears away what has expired, which Django leaves to a scheduled command."""
    request.session[SIGNED_IN_AT] = request.session[ACTIVE_AT] = now()
    if cache.add("cleared", True, CLEAR_EVERY_SECONDS):
        request.session.clear_expired()
        CacheEntry.objects.filter(expires__lt=timezone.now()).delete()


def began_recently(request: HttpRequest) -> bool:
    began: float = request.session.get(SIGNED_IN_AT, 0)
    return now() - began < settings.ACCOUNT_REAUTHENTICATION_TIMEOUT


class IdleTimeout(MiddlewareMixin):
    """Our scripts say how long ago the last input was, so polling keeps no session alive."""

    def process_request(self, request: HttpRequest) -> None:
        session = request.session
        if SESSION_KEY not in session:
            return
        active_at = session.setdefault(ACTIVE_AT, now())
        age = now() - session.setdefault(SIGNED_IN_AT, now())
        if now() - active_at > settings.IDLE_SECONDS or age > settings.SESSION_COOKIE_AGE:
            _time_out(request)
        elif (input_at := now() - _idle_seconds(request)) > active_at + NOTE_EVERY_SECONDS:
            session[ACTIVE_AT] = input_at
            with suppress(UpdateError):  # signed out meanwhile: Django would answer 400
                session.save()
            session.modified = False


def _idle_seconds(request: HttpRequest) -> int:
    stated = request.headers.get("Idle-Seconds", "")
    return int(stated[:9]) if stated.isdecimal() else 0


def _time_out(request: HttpRequest) -> None:
    user = User.objects.filter(pk=request.session[SESSION_KEY]).first()
    request.session.flush()
    audit.record(user, "session timed out")
