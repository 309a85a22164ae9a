"""Where the web server listens, and the refusal to do so unsafely."""

import ipaddress
import socket
import ssl
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path

from django.conf import settings

from reviewapp.errors import Refusal

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Listener:
    port: int
    host: str = LOOPBACK
    certificate: Path | None = None
    key: Path | None = None
    processes: int = 1

    @property
    def _ip(self) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
        try:
            return ipaddress.ip_address(self.host)
        except ValueError:
            raise Refusal(f"--host {self.host}: give an IP address, such as 0.0.0.0.") from None

    @property
    def _local_host(self) -> str:
        """The address at which this machine reaches the server."""
        if self._ip.is_unspecified:
            return LOOPBACK if self._ip.version == 4 else "::1"
        return self.host

    @property
    def address(self) -> str:
        host = f"[{self.host}]" if self._ip.version == 6 else self.host
        return str(settings.SITE_URL or f"http://{host}:{self.port}")

    def require_safe(self) -> None:
        """Nothing leaves this machine in clear, unless for a proxy that was declared."""
        if bool(self.certificate) != bool(self.key):
            raise Refusal("--certificate and --key go together.")
        encrypted = bool(self.certificate or settings.PROXIES)
        remedy = "give --certificate and --key, or name your TLS proxy in SEGJURY_PROXY"
        if not (self._ip.is_loopback or encrypted):
            raise Refusal(f"Serving on {self.host} needs TLS: {remedy}.")
        if settings.HTTPS and not encrypted:
            raise Refusal(f"SEGJURY_URL is an https:// address, which needs TLS: {remedy}.")
        if encrypted and not settings.HTTPS:
            raise Refusal("With TLS or a proxy, set SEGJURY_URL to the site's https:// address.")
        if self.certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            try:
                context.load_cert_chain(self.certificate, self.key, password="")
            except ssl.SSLError:
                raise Refusal(
                    f"{self.certificate}, {self.key}: these are not a PEM certificate "
                    "and its key without a passphrase."
                ) from None

    def require_free(self) -> None:
        """The server shares ports with its own kind, so it would not notice another SegJury."""
        with socket.socket(socket.AF_INET if self._ip.version == 4 else socket.AF_INET6) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind((self.host, self.port))
            except OSError as error:
                raise Refusal(
                    f"Port {self.port} of {self.host}: {error.strerror}. "
                    "Choose another with --port or --host."
                ) from None

    def health(self) -> int | None:
        """The status of `GET /health`, or None if nothing answers."""
        connection = HTTPConnection(self._local_host, self.port, timeout=30)
        if self.certificate:
            # We ask our own process, by an address that its certificate does not name.
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            connection = HTTPSConnection(self._local_host, self.port, timeout=30, context=context)
        try:
            connection.request("GET", "/health", headers={"Host": "localhost"})
            return connection.getresponse().status
        except OSError:
            return None
        finally:
            connection.close()
