"""What each System One server takes, as data."""

from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from s1a.errors import UsageError

JEV_USD_PER_MILLION_INPUT_TOKENS = 0.042


@dataclass(frozen=True)
class Limits:
    """The defaults are what every known server takes. Sizes are bytes of JSON."""

    options: int = 26
    levels: int = 10
    questions: int = 64
    options_in_request: int = 512
    question_bytes: int = 50_000
    """For the state and any one question."""
    request_bytes: int = 50_000
    structured_text: bool = False
    """Whether instructions and descriptions may be objects."""


@dataclass(frozen=True)
class Server:
    base_url: str | None
    model: str
    limits: Limits
    key_variable: str | None = "TYPESAFE_API_KEY"
    """None for a server that needs no key and charges nothing."""


# TypeSafe counts tokens, 32k and 64k; three bytes a token leaves room for dense text.
_JEV = Limits(
    options=255,
    questions=256,
    options_in_request=10_000,
    question_bytes=96_000,
    request_bytes=192_000,
    structured_text=True,
)

SERVERS = {
    "typesafe": Server("https://api.typesafe.ai", "jev-latest", _JEV),
    "openrouter": Server("https://openrouter.ai/api", "~typesafe/jev-latest", _JEV, "OPENROUTER_API_KEY"),
    "vercel": Server("https://ai-gateway.vercel.sh/typesafe", "typesafe-ai/jev", _JEV, "AI_GATEWAY_API_KEY"),
    "pydantic": Server(
        "https://gateway-us.pydantic.dev/proxy/typesafe", "jev-latest", _JEV, "PYDANTIC_AI_GATEWAY_API_KEY"
    ),
    # It takes 100 options, but they share so few tokens that past 20 they are cut until they read alike.
    "laya": Server("http://127.0.0.1:8000", "english", Limits(options=20, levels=32), None),
    "ollama": Server(
        "http://127.0.0.1:11434", "nimble", Limits(question_bytes=64_000, request_bytes=64_000), None
    ),
    "sglang": Server("http://127.0.0.1:30000", "default", Limits(), None),
    "llama.cpp": Server("http://127.0.0.1:8080", "default", Limits(options=52), None),
    "other": Server(None, "jev-latest", Limits()),
}


def find_server(name: str | None, base_url: str | None) -> Server:
    """The server named, else the one that the address belongs to, else the most careful limits."""
    if name is None:
        name = _name_by_address(base_url) if base_url else "typesafe"
    server = SERVERS.get(name.lower())
    if server is None:
        raise UsageError(f"S1A_JEV_SERVER cannot be {name!r}; choose from {', '.join(SERVERS)}.")
    if not (base_url or server.base_url):
        raise UsageError(f"The server {name!r} has no address; set TYPESAFE_BASE_URL.")
    # The SDK adds /v1 itself, and people copy it from other clients' settings.
    return replace(server, base_url=base_url.rstrip("/").removesuffix("/v1")) if base_url else server


def _name_by_address(base_url: str) -> str:
    try:
        address = urlsplit(base_url)
        host, port = address.hostname, address.port
    except ValueError:
        host = None
    if not host or address.scheme not in ("http", "https"):
        raise UsageError(
            f"TYPESAFE_BASE_URL is {base_url!r}; give an address such as http://localhost:11434."
        )
    for name, server in SERVERS.items():
        if server.key_variable and host == urlsplit(server.base_url or "").hostname:
            return name
    return "ollama" if port == 11434 else "other"
