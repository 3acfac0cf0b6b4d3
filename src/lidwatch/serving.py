"""Serving a local page that no other site, machine or user can use without its token."""

import secrets
import socket
import threading
import webbrowser
from asyncio import CancelledError
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple
from urllib.parse import quote

import uvicorn
from platformdirs import user_state_path
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lidwatch.errors import LidwatchError
from lidwatch.network import is_loopback
from lidwatch.storage import read_text, write_atomically

MAX_UPLOAD_BYTES = 16_000_000
_MIN_TOKEN_LENGTH = 16
_HEADERS = [
    (b"content-security-policy", b"frame-ancestors 'none'"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]


class Site(NamedTuple):
    """A page that is being served."""

    root: str
    token: str
    ticket: str
    """Good for one visit, in place of the token."""
    token_problem: str | None = None
    """Why the token could not be kept, and so lasts for this run only."""

    @property
    def address(self) -> str:
        """What to open in a browser."""
        return f"{self.root}?token={quote(self.token)}"

    def open_in_browser(self) -> None:
        """With the ticket, since other users of the machine can read a browser's arguments."""
        webbrowser.open(f"{self.root}?token={self.ticket}")


def _stored_token(page_name: str) -> tuple[str, str | None]:
    """This user's token for one kind of page, and why it cannot be kept, if it cannot.

    It is kept so that a bookmark or a tab lasts.
    """
    path = user_state_path("lidwatch") / f"{page_name}.token"
    with suppress(LidwatchError):
        if len(token := read_text(path, max_bytes=1000).strip()) >= _MIN_TOKEN_LENGTH:
            return token, None
    token = secrets.token_urlsafe(24)
    try:
        write_atomically(path, token, private=True)
    except OSError as error:
        return token, f"{path}: {error.strerror}. The token lasts only for this run."
    return token, None


class Guard:
    """Refuses other hosts (DNS rebinding), other origins, a missing token and large uploads."""

    def __init__(
        self,
        app: ASGIApp,
        site: Site,
        port: int,
        takes_any_host: bool,
        open_paths: Collection[str] = (),
    ) -> None:
        self._app, self._token = app, quote(site.token)
        self._takes_any_host, self._open_paths = takes_any_host, open_paths
        self._cookie, self._tickets = f"lidwatch_{port}", [site.ticket]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass a request on, or refuse it."""
        request = HTTPConnection(scope)
        if refusal := self._refusal(request):
            await PlainTextResponse(refusal[1], refusal[0])(scope, receive, send)
            return
        headers = list(_HEADERS)
        if "token" in request.query_params and not self._is_open(request):
            cookie = f"{self._cookie}={self._token}; HttpOnly; SameSite=Strict; Path=/"
            headers.append((b"set-cookie", cookie.encode()))

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", []), *headers]
            await send(message)

        with suppress(CancelledError):  # a download cut short by shutdown is no error
            await self._app(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> tuple[int, str] | None:
        headers = request.headers
        host = headers.get("host", "")
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if not (self._takes_any_host or is_loopback(name)):
            return 403, "This page answers only at localhost."
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "Other sites may not use this page."
        if not (self._is_open(request) or self._has_token(request)):
            return 401, "Open the address that lidwatch printed, with its ?token=… part."
        if (
            "transfer-encoding" in headers
            or int(headers.get("content-length", 0)) > MAX_UPLOAD_BYTES
        ):
            return (
                413,
                f"An upload must state its length, of {MAX_UPLOAD_BYTES // 10**6} MB at most.",
            )
        return None

    def _is_open(self, request: HTTPConnection) -> bool:
        return request.scope["path"] in self._open_paths

    def _has_token(self, request: HTTPConnection) -> bool:
        in_address = quote(request.query_params.get("token", ""))
        if any(secrets.compare_digest(in_address, ticket) for ticket in self._tickets):
            self._tickets.clear()
            return True
        offered = (
            in_address,
            quote(request.headers.get("authorization", "").removeprefix("Bearer ")),
            request.cookies.get(self._cookie, ""),
        )
        return any(secrets.compare_digest(each.encode(), self._token.encode()) for each in offered)


@contextmanager
def serving(
    app: ASGIApp,
    page_name: str,
    port: int = 0,
    host: str = "127.0.0.1",
    token: str | None = None,
    open_paths: Collection[str] = (),
) -> Iterator[Site]:
    """Serve `app` on a thread. Port 0 takes any that is free.

    Without a `token` of the user's choice, it has the one that is kept for `page_name`.
    The `open_paths` need no token, so they must tell nothing private.
    """
    if not is_loopback(host) and len(token or "") < _MIN_TOKEN_LENGTH:
        raise LidwatchError(
            f"Other machines could reach {host}, so a token of {_MIN_TOKEN_LENGTH} characters or "
            "more is needed. Set one, or use 127.0.0.1."
        )
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError, TypeError) as error:  # the last for a name that is none
        raise LidwatchError(
            f"Cannot listen at {host}:{port} ({error}). Choose another port or host."
        ) from error
    port = listener.getsockname()[1]
    # Without this, each small answer waits 40 ms for the browser's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    root = f"http://{f'[{host}]' if ':' in host else host}:{port}/"
    own_token, token_problem = (token, None) if token else _stored_token(page_name)
    site = Site(root, own_token, secrets.token_urlsafe(24), token_problem)
    config = uvicorn.Config(
        Guard(app, site, port, takes_any_host=bool(token), open_paths=open_paths),
        log_config=None,  # or it would close every other handler in the process
        log_level="error",
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True, name="web server")
    thread.start()
    try:
        yield site
    finally:
        server.should_exit = True
        thread.join(timeout=3)
        listener.close()
