"""Delivery to a web server."""

from base64 import b64encode
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from urllib.parse import quote, unquote

from lidwatch import __version__
from lidwatch.live.delivery import RefusedError, tls_context
from lidwatch.live.messages import Message, as_json
from lidwatch.live.settings import read_secret
from lidwatch.sources.video.address import public_name, split_address

_ANSWER_S = 10.0
_ABOUT_THE_MESSAGE = (400, 409, 413, 422)


class WebhookDestination:
    """Posts each alert as JSON. It follows no redirect, which could take the token elsewhere."""

    part = "webhook"
    type_names: tuple[str, ...] = ("alert",)

    def __init__(self, address: str, ca_file: Path | None) -> None:
        parts = split_address("--webhook", address, ("https", "http"))
        self._name, self._host = public_name(parts), parts.netloc.rpartition("@")[2]
        self._tls = tls_context(ca_file) if parts.scheme == "https" else None
        target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        self._target = quote(target, safe="%/?:=&;+,$!*'()")
        self._headers = {
            "Content-Type": b"application/json",
            "User-Agent": f"lidwatch/{__version__}".encode(),
        }
        if token := read_secret("LIDWATCH_WEBHOOK_TOKEN"):
            self._headers["Authorization"] = f"Bearer {token}".encode()
        elif parts.username:
            login = unquote(f"{parts.username}:{parts.password or ''}")
            self._headers["Authorization"] = b"Basic " + b64encode(login.encode())

    def send(self, message: Message) -> None:
        """Post `message`. Only a status from 200 to 299 acknowledges it."""
        connection = (
            HTTPSConnection(self._host, timeout=_ANSWER_S, context=self._tls)
            if self._tls
            else HTTPConnection(self._host, timeout=_ANSWER_S)
        )
        headers = self._headers | {"Idempotency-Key": message["id"].encode()}
        try:
            connection.request("POST", self._target, as_json(message).encode(), headers)
            status = connection.getresponse().status
        except (OSError, HTTPException) as error:
            why = getattr(error, "strerror", None) or "no proper answer"
            raise OSError(f"{self._name}: {why}. Alerts wait in the outbox.") from None
        finally:
            connection.close()
        if not 200 <= status < 300:
            failure = RefusedError if status in _ABOUT_THE_MESSAGE else OSError
            raise failure(f"{self._name}: it answered {status}. Alerts wait in the outbox.")

    def tend(self, status: Message | None) -> None:
        """A webhook has no heartbeat."""

    def close(self, status: Message | None) -> None:
        """No connection is kept."""
