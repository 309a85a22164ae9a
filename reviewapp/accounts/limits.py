"""Limits on failures from one address. Successes never count: a hospital may share an address."""

import time
from dataclasses import dataclass
from ipaddress import ip_network

from allauth.account.adapter import get_adapter
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

WINDOW_SECONDS = 300


@dataclass(frozen=True)
class Limit:
    """It takes no lock, so that 200 people signing in at once do not queue for one."""

    name: str
    failures: int

    def reached(self, request: HttpRequest) -> bool:
        return bool(cache.get(self._key(request), 0) >= self.failures)

    def admit_failure(self, request: HttpRequest) -> bool:
        """Count a failure, unless the limit is reached."""
        key = self._key(request)
        so_far: int = cache.get(key, 0)
        if so_far < self.failures:
            cache.set(key, so_far + 1, WINDOW_SECONDS)
        return so_far < self.failures

    def _key(self, request: HttpRequest) -> str:
        address = get_adapter().get_client_ip(request)
        if ":" in address and "." not in address:  # one IPv6 machine may use its whole network
            address = ip_network(f"{address}/64", strict=False)
        return f"failures:{self.name}:{address}:{int(time.time() // WINDOW_SECONDS)}"


SIGN_INS = Limit("sign-in", 300)
LINKS = Limit("link", 60)
TOKENS = Limit("token", 60)


def dead_link(request: HttpRequest) -> HttpResponse:
    if not LINKS.admit_failure(request):
        return render(request, "429.html", status=429)
    text = "It has been used or has expired. If you used it, sign in; if not, ask for another."
    context = {"title": "This link no longer works", "text": text}
    return render(request, "notice.html", context, status=404)
