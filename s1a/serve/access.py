"""Who may call: programs on this machine, or holders of the key, and never a web page."""

import base64
import hmac
import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from s1a.errors import UsageError
from s1a.serve.errors import PROCESS, ApiError

KEY_VARIABLE = "S1A_SERVE_KEY"


def is_loopback(host: str) -> bool:
    """By its spelling alone: whoever owns a name can point it at loopback, and away again."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"
    """The address to listen on."""
    key: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.key and not (self.key.isascii() and self.key.isprintable()):
            raise UsageError(f"{KEY_VARIABLE} cannot be sent in a header; use printable ASCII.")
        if not self.key and not is_loopback(self.host):
            raise UsageError(
                f"Other machines could reach {self.host!r}; set {KEY_VARIABLE} to a long random key "
                "for clients to send, or drop --host."
            )

    def check(self, path: str, headers: Mapping[str, str]) -> None:
        name, port = _address(f"//{headers.get('host', '')}")
        # A page that rebinds its own name to loopback still sends that name. Elsewhere it lacks the key.
        if is_loopback(self.host) and not is_loopback(name):
            raise ApiError(403, "host_not_allowed", "That Host is not served; use 127.0.0.1 or localhost.")
        if "origin" in headers:
            sender, sender_port = _address(headers["origin"])
            is_same = sender == name or (is_loopback(sender) and is_loopback(name))
            if not (sender and is_same and sender_port == port):
                raise ApiError(
                    403, "origin_not_allowed", "Web pages may not call this server; use a program."
                )
        if self.key and not hmac.compare_digest(_sent_key(path, headers), self.key.encode()):
            message = f"The key is missing or wrong; send the server's {KEY_VARIABLE} as a bearer token."
            raise ApiError(401, "invalid_api_key", message, headers={"WWW-Authenticate": "Bearer"})


def _address(url: str) -> tuple[str, int | None]:
    try:
        parts = urlsplit(url)
        return "" if "@" in url or parts.path else parts.hostname or "", parts.port
    except ValueError:
        return "", None


def _sent_key(path: str, headers: Mapping[str, str]) -> bytes:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic" and path == PROCESS:
        # This client takes only an address, where a key can stand as the password.
        try:
            return base64.b64decode(token).partition(b":")[2]
        except ValueError:
            return b""
    return token.strip().encode() if scheme.lower() == "bearer" else b""
