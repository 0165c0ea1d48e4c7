"""Authentication, and the checks on a request's host and size."""

import re
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass
from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hustings.errors import InputError

OPERATOR_PATH = "/api/explain"
OPEN_PATH = "/healthz"
MAX_BODY_BYTES = 4096
SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"
    """The address to bind."""
    token: str | None = None
    public: bool = False
    names: tuple[str, ...] = ()
    """Host names under which the server is reached, as through a proxy."""

    def __post_init__(self) -> None:
        if unusable := [name for name in self.names if not _host_name(name)]:
            raise InputError(f'--allow-host "{unusable[0]}" is not a name such as news.example')
        if self.exposed and self.token and len(self.token) < SHORTEST_TOKEN:
            raise InputError(
                "other machines could reach this server, so HUSTINGS_TOKEN needs "
                f"{SHORTEST_TOKEN} or more characters"
            )
        if self.exposed and not self.token and not self.public:
            raise InputError(
                "other machines could reach this server: set HUSTINGS_TOKEN to a secret of "
                f"{SHORTEST_TOKEN} or more characters, or show anyone the aggregates with --public"
            )

    @property
    def exposed(self) -> bool:
        with suppress(ValueError):
            return bool(self.names) or not ip_address(self.host).is_loopback
        return bool(self.names) or self.host != "localhost"

    @property
    def private(self) -> bool:
        """Even on loopback, since that is where a proxy on the same host comes from."""
        return bool(self.token) and not self.public

    def knows(self, host_header: str) -> bool:
        """Another site can point its own name at this server, but not an address."""
        name = _host_name(host_header)
        with suppress(ValueError):
            return ip_address(name).is_loopback or self.exposed
        return bool(name) and name in map(_host_name, ("localhost", self.host, *self.names))

    def admits(self, authorization: str) -> bool:
        """The token as a bearer's or, because a browser can ask for that, as a Basic password."""
        scheme, _, credentials = authorization.partition(" ")
        given = credentials.encode("latin-1") if scheme.lower() == "bearer" else b""
        if scheme.lower() == "basic":
            with suppress(ValueError):
                given = b64decode(credentials).partition(b":")[2]
        return bool(self.token and compare_digest(given, self.token.encode()))


@dataclass(frozen=True)
class AuthMiddleware:
    """Refuses a request before the application sees it, and adds the policy to every answer."""

    app: ASGIApp
    access: Access
    policy: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(
                    {
                        "Content-Security-Policy": f"{self.policy}; frame-ancestors 'none'",
                        "X-Content-Type-Options": "nosniff",
                        "Referrer-Policy": "no-referrer",
                        "Cache-Control": "no-store",
                    }
                )
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, with_policy)

    def _refusal(self, scope: Scope) -> Response | None:
        access, headers, path = self.access, Headers(scope=scope), scope["path"]
        if not access.knows(headers.get("host", "")):
            return _refuse(400, "unknown Host: name it with --allow-host")
        if (access.private and path != OPEN_PATH) or path.startswith(OPERATOR_PATH):
            if not access.token:
                return _refuse(
                    403, "answers about a user need a server started with HUSTINGS_TOKEN"
                )
            if not access.admits(headers.get("authorization", "")):
                refusal = _refuse(401, "send the operator's token")
                refusal.headers["WWW-Authenticate"] = 'Basic realm="Hustings", charset="UTF-8"'
                return refusal
        if "transfer-encoding" in headers:
            return _refuse(411, "send a Content-Length")
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return _refuse(413, f"a request's body may have {MAX_BODY_BYTES} bytes at most")
        return None


def _host_name(address: str) -> str:
    """Without its scheme, port and path. Empty if there is none.

    >>> [_host_name(a) for a in ("https://News.example:8443/", "[::1]:80", "::1", "*.example")]
    ['news.example', '::1', '::1', '']
    """
    with suppress(ValueError):
        return str(ip_address(address))
    with suppress(ValueError):
        name = urlsplit(address if "://" in address else f"//{address}").hostname or ""
        if re.fullmatch(r"[\w.:-]+", name):
            return name.encode("idna").decode()
    return ""


def _refuse(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)
