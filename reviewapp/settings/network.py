"""The address at which the site is reached, and what guards the way there."""

from ipaddress import ip_network
from urllib.parse import urlsplit

from reviewapp.errors import Refusal
from reviewapp.settings.base import env

SITE_URL = env.str("SEGJURY_URL", "").strip().rstrip("/")
HTTPS = SITE_URL.startswith("https://")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
try:
    # Only these may say who the visitor is, and that the visit was encrypted.
    PROXIES = [str(ip_network(each.strip())) for each in env.list("SEGJURY_PROXY", default=[])]
except ValueError as error:
    raise Refusal(f"SEGJURY_PROXY: {error}.") from None

if SITE_URL:
    _parts = urlsplit(SITE_URL)
    _host = f"[{_parts.hostname}]" if ":" in (_parts.hostname or "") else _parts.hostname
    if not _host or _parts.path or not (HTTPS or _host in ALLOWED_HOSTS):
        raise Refusal("SEGJURY_URL must be like https://segjury.example.org, with no path.")
    ALLOWED_HOSTS.append(_host)
    CSRF_TRUSTED_ORIGINS = [SITE_URL]

if HTTPS:
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = _parts.netloc
    SECURE_REDIRECT_EXEMPT = [r"^health$"]  # probes come from beside the server, not by the proxy
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
