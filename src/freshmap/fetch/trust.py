"""TLS options for libcurl: which authorities to trust, and a certificate's dates."""

import os
from datetime import datetime
from functools import lru_cache
from pathlib import Path

import pycurl

from freshmap.errors import UsageError
from freshmap.fetch.protocol import Request
from freshmap.parse.dates import http_date

Options = list[tuple[int, bytes | int]]
_FOR_A_PROXY = {  # libcurl checks an HTTPS proxy by options of its own.
    pycurl.CAINFO: pycurl.PROXY_CAINFO,
    pycurl.CAINFO_BLOB: pycurl.PROXY_CAINFO_BLOB,
    pycurl.CAPATH: pycurl.PROXY_CAPATH,
}


def tls_options(request: Request, proxy: str) -> Options:
    """Return the options by which to check the server and the proxy, where they speak HTTPS."""
    options: Options = []
    if request.url.startswith("https:"):
        unchecked: Options = [(pycurl.SSL_VERIFYPEER, 0), (pycurl.SSL_VERIFYHOST, 0)]
        options += unchecked if request.is_insecure else _authorities(request.ca_file)
        if request.reads_certificate:  # A kept connection or a resumed session would show none.
            fresh = (pycurl.FRESH_CONNECT, 1), (pycurl.SSL_SESSIONID_CACHE, 0)
            options += [(pycurl.OPT_CERTINFO, 1), *fresh]
    if proxy.lower().startswith("https:"):
        options += [(_FOR_A_PROXY[name], value) for name, value in _authorities(request.ca_file)]
    return options


def certificate_dates(curl: pycurl.Curl) -> tuple[float, float] | None:
    """Return from and until when the server's own certificate is valid."""
    chain = curl.getinfo_raw(pycurl.INFO_CERTINFO)
    fields = {name.lower(): value for name, value in chain[0]} if chain else {}
    start, end = (_seconds(fields.get(x, b"").decode()) for x in (b"start date", b"expire date"))
    return None if start is None or end is None else (start, end)


def _seconds(date: str) -> float | None:
    """OpenSSL spells a date `Apr  4 09:40:00 2026 GMT`, and other backends as ISO 8601 does."""
    try:
        return datetime.fromisoformat(date.replace(" GMT", "Z")).timestamp()
    except ValueError:
        return http_date(date)


def _authorities(ca_file: str | None) -> Options:
    """Return the CA options. libcurl ignores OpenSSL's variables, and may lack a bundle."""
    import certifi

    bundle = os.environ.get("SSL_CERT_FILE") or certifi.where()
    options: Options = [(pycurl.CAINFO, os.fsencode(bundle))]
    if ca_file:
        options = [(pycurl.CAINFO_BLOB, _joined(bundle, _own_certificates(ca_file)))]
    if folder := os.environ.get("SSL_CERT_DIR"):
        options.append((pycurl.CAPATH, os.fsencode(folder)))
    return options


def _own_certificates(ca_file: str) -> bytes:
    """Read anew each time, so that a long `watch` sees the file renewed."""
    own = _read(ca_file, "--ca-file")
    if b"-----BEGIN CERTIFICATE-----" not in own:
        raise UsageError(
            f"{ca_file} holds no PEM certificate. To convert one: openssl x509 -inform der -in FILE"
        )
    return own


@lru_cache(maxsize=4)
def _joined(bundle: str, own: bytes) -> bytes:
    return _read(bundle, "SSL_CERT_FILE") + b"\n" + own


def _read(path: str, setting: str) -> bytes:
    try:
        return Path(path).read_bytes().removeprefix(b"\xef\xbb\xbf")
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check {setting}.") from None
