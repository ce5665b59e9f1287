"""Addresses as people type them."""

import ipaddress
import re
from urllib.parse import urlsplit

from s1a.errors import UsageError, one_line

__all__ = ["normalise_url", "origin"]

_DEFAULT_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443}
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_HOST = re.compile(r"[\w-]+(\.[\w-]+)*\.?")
_HOSTLESS_SCHEMES = {"about", "blob", "chrome", "data", "file", "view-source"}


def normalise_url(text: str) -> str:
    """Adds a missing scheme: `http` for localhost and IP addresses, else `https`."""
    url = text.strip()
    problem = UsageError(f'"{one_line(text, 80)}" is not a web address; give one like https://example.com.')
    scheme = match[1].lower() if (match := _SCHEME.match(url)) else None
    if scheme in _HOSTLESS_SCHEMES:
        return url
    if scheme not in (None, "http", "https"):
        raise problem
    try:
        parts = urlsplit(url if scheme else f"//{url.removeprefix('//')}")
        host, _ = parts.hostname or "", parts.port
    except ValueError:
        raise problem from None
    if not (_is_ip_address(host) or _HOST.fullmatch(host)) or not url.isprintable():
        raise problem
    if scheme:
        return url
    is_local = host == "localhost" or host.endswith(".localhost") or _is_ip_address(host)
    if not (is_local or "." in host or parts.port):
        raise problem
    return f"{'http' if is_local else 'https'}://{url.removeprefix('//')}"


def origin(url: str) -> str:
    """`scheme://host[:port]` as a browser writes it, or `null` for an address that has no origin."""
    try:
        # Browsers read a backslash as a slash, so that it ends the host.
        parts = urlsplit(url.strip().removeprefix("blob:").replace("\\", "/"))
        host, port = parts.hostname, parts.port
        if parts.scheme not in _DEFAULT_PORTS or not host:
            return "null"
        host = f"[{host}]" if ":" in host else host if host.isascii() else host.encode("idna").decode()
    except ValueError:
        return "null"
    return f"{parts.scheme}://{host}" + ("" if port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{port}")


def _is_ip_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def is_folder_above(link: str, page: str) -> bool:
    """Whether the link leads to the front page of a folder that holds the page, as a breadcrumb does."""
    folder = link.removesuffix("index.html").rstrip("/") + "/"
    return page.startswith(folder) and page.removesuffix("index.html") != folder
