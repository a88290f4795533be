"""Who may use the page: this computer's browser, or with a token a device on its network."""

import hashlib
import re
import secrets
import ssl
import subprocess
import tempfile
from dataclasses import dataclass
from ipaddress import IPv4Address
from pathlib import Path
from typing import Self
from urllib.parse import parse_qs

from mpact_core.errors import InputError, SetupError

# Any port, since a tunnel may change it. Another name would be some site's, pointed at loopback.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
# It is typed in a headset, so it has no look-alikes. Twelve of these are 59 bits.
_TOKEN_LETTERS, _TOKEN_LENGTH = "abcdefghjkmnpqrstuvwxyz23456789", 12


@dataclass(frozen=True)
class Access:
    """By default, plain HTTP on loopback."""

    address: str = "127.0.0.1"
    tls: ssl.SSLContext | None = None
    token: str = ""
    fingerprint: str = ""  # of a certificate that was made for this run

    @classmethod
    def shared(cls, address: str, certificate: Path | None = None) -> Self:
        """TLS and a fresh token, on one of this computer's addresses.

        `certificate` is a PEM file that holds its key too. Without one, a self-signed one is made.
        """
        try:
            if IPv4Address(address).is_unspecified:
                raise ValueError(address)
        except ValueError:
            raise InputError(
                f"give this computer's one IPv4 address on the headset's network, not {address!r}"
            ) from None
        token = "".join(secrets.choice(_TOKEN_LETTERS) for _ in range(_TOKEN_LENGTH))
        if certificate:
            return cls(address, _tls_with(certificate), token)
        with tempfile.TemporaryDirectory() as folder:
            certificate, key = Path(folder, "certificate.pem"), Path(folder, "key.pem")
            _make_certificate(address, certificate, key)
            digest = hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate.read_text())).digest()
            return cls(address, _tls_with(certificate, key), token, digest.hex(":"))

    def origin(self, host: str) -> str:
        """What a browser calls the page that it has from this host."""
        return f"{'https' if self.tls else 'http'}://{host}"

    def link(self, port: int) -> str:
        """What to open in a browser."""
        origin = self.origin(f"{self.address}:{port}")
        return f"{origin}/?token={self.token}" if self.token else origin

    def is_own_host(self, host: str) -> bool:
        """Whether a request's Host header names this server."""
        if self.token:
            return bool(re.fullmatch(rf"{re.escape(self.address)}(:\d+)?", host))
        return bool(_LOOPBACK_HOST.fullmatch(host))

    def admits(self, query: str) -> bool:
        """Whether a request's query has the token, if one is needed."""
        given = "".join(parse_qs(query).get("token", []))
        return not self.token or secrets.compare_digest(ascii(given), ascii(self.token))


LOOPBACK_ONLY = Access()


def _tls_with(certificate: Path, key: Path | None = None) -> ssl.SSLContext:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    # A client that reads and writes on two threads can lose its request while tickets arrive.
    tls.num_tickets = 0
    try:
        tls.load_cert_chain(certificate, key)
    except OSError as error:
        raise InputError(
            f"{certificate} is not a PEM file with a certificate and its key: {error}"
        ) from error
    return tls


def _make_certificate(address: str, certificate: Path, key: Path) -> None:
    request = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 7 "
        f"-subj /CN=mpact -addext subjectAltName=IP:{address}"
    )
    files = ["-out", str(certificate), "-keyout", str(key)]
    try:
        subprocess.run([*request.split(), *files], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SetupError(
            f"openssl made no certificate ({error}); install it, or pass --certificate"
        ) from error
