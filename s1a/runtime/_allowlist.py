"""The patterns of `allow_origins`."""

import ipaddress
import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit

from s1a.errors import UsageError, one_line
from s1a.runtime.urls import origin

_PATTERN = re.compile(
    r"(?:(?P<scheme>https?)://)?(?P<wildcard>\*\.)?(?P<host>[\w-]+(?:\.[\w-]+)*|\[[0-9a-f:]+\])"
    r"(?::(?P<port>[0-9]{1,5}))?/?"
)
_MOST_NAMED = 4
_WEB_PORTS = {"http": 80, "https": 443}
_SOCKET_SCHEMES = {"http": "ws", "https": "wss"}
_WEB_SCHEMES = {socket: web for web, socket in _SOCKET_SCHEMES.items()}


@dataclass(frozen=True)
class _Rule:
    scheme: str
    host: str
    """Begins with `*.` when it stands for subdomains."""
    port: int

    def matches(self, scheme: str, host: str, port: int) -> bool:
        is_host = host.endswith(self.host[1:]) if self.host.startswith("*.") else host == self.host
        return is_host and (scheme, port) == (self.scheme, self.port)


class AllowList:
    def __init__(self, patterns: Iterable[str]) -> None:
        if isinstance(patterns, str) or not isinstance(patterns, Iterable):
            raise UsageError('allow_origins is not a list; give one such as ["example.com"].')
        self.patterns = tuple(patterns)
        self._rules = [rule for pattern in self.patterns for rule in _parse(pattern)]

    def allows(self, url: str) -> bool:
        parts = urlsplit(origin(url))
        scheme = _WEB_SCHEMES.get(parts.scheme, parts.scheme)
        if scheme not in _WEB_PORTS or url.startswith("blob:"):
            return False
        port = _WEB_PORTS[scheme] if parts.port is None else parts.port
        host = f"[{parts.hostname}]" if parts.netloc.startswith("[") else parts.hostname or ""
        return any(rule.matches(scheme, host, port) for rule in self._rules)

    def refusal(self, *urls: str) -> str:
        """Names only origins: the rest of a refused address is the page's own text, or a secret."""
        places = ", ".join(_place(url) for url in urls[:_MOST_NAMED])
        more = f" and {len(urls) - _MOST_NAMED} more" if len(urls) > _MOST_NAMED else ""
        listed = one_line(", ".join(self.patterns), 150) or "nothing"
        return f"allow_origins ({listed}) refused {places}{more}; only web origins listed there are reached."

    @property
    def hosts(self) -> list[str]:
        """Each as `host:port`."""
        return [f"{rule.host}:{rule.port}" for rule in self._rules]

    @property
    def socket_policy(self) -> str:
        """A content security policy that limits WebSockets and leaves all else to the request filter."""
        sockets = [f"{_SOCKET_SCHEMES[rule.scheme]}://{rule.host}:{rule.port}" for rule in self._rules]
        return " ".join(["connect-src http: https: data: blob:", *sockets])


def _place(url: str) -> str:
    has_origin = origin(url) != "null" and not url.startswith("blob:")
    return one_line(origin(url) if has_origin else f"the {url.partition(':')[0][:20]}: scheme", 80)


def _parse(pattern: str) -> list[_Rule]:
    problem = UsageError(
        f'"{one_line(pattern, 80)}" is not an origin pattern; write it like '
        "https://example.com, example.com, *.example.com or localhost:8000."
    )
    if not (match := isinstance(pattern, str) and _PATTERN.fullmatch(pattern.strip().lower())):
        raise problem
    host, wildcard = match["host"], match["wildcard"] or ""
    is_address = host.startswith("[") or host.rpartition(".")[2].isdigit()
    try:
        if host.startswith("["):
            host = f"[{ipaddress.IPv6Address(host[1:-1])}]"
        else:
            host = str(ipaddress.IPv4Address(host)) if is_address else host.encode("idna").decode()
    except ValueError:
        raise problem from None
    is_too_wide = wildcard and (is_address or ("." not in host and host != "localhost"))
    if is_too_wide or not 0 < int(match["port"] or 1) < 65536:
        raise problem
    schemes = [match["scheme"]] if match["scheme"] else list(_WEB_PORTS)
    return [_Rule(scheme, wildcard + host, int(match["port"] or _WEB_PORTS[scheme])) for scheme in schemes]
