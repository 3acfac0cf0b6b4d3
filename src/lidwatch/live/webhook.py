"""Delivery to a web server."""

from contextlib import suppress
from urllib.parse import unquote

import urllib3
from urllib3.exceptions import HTTPError, InvalidHeader

from lidwatch import __version__
from lidwatch.live.delivery import DeclinedError, RefusedError, outbox_key
from lidwatch.live.messages import Message, as_json
from lidwatch.live.secrets import read_secret
from lidwatch.network import (
    public_name,
    refuse_plaintext_secret,
    split_address,
    tls_context,
    why_unreachable,
)
from lidwatch.settings import MonitorSettings

_ANSWER_S = 10.0
# Sending the same message again cannot change these answers.
_ABOUT_THE_MESSAGE = (400, 406, 409, 412, 413, 415, 422)


class WebhookDestination:
    """Posts each alert as JSON. It follows no redirect, which could take the token elsewhere."""

    part = "webhook"
    type_names: tuple[str, ...] = ("alert",)

    def __init__(self, address: str, live: MonitorSettings) -> None:
        parts = split_address("--webhook", address, ("https", "http"))
        token = read_secret("LIDWATCH_WEBHOOK_TOKEN")
        if "webhook" not in live.allow_plaintext:
            refuse_plaintext_secret("webhook", parts, bool(token or parts.username))
        self._name, target = public_name(parts), parts.path or "/"
        target += f"?{parts.query}" if parts.query else ""
        self._url, self.key = self._name + target, outbox_key(self.part, parts, target)
        self._pool = urllib3.PoolManager(
            ssl_context=tls_context(live.ca_file), timeout=_ANSWER_S, retries=False
        )
        login = unquote(f"{parts.username}:{parts.password or ''}") if parts.username else None
        self._headers = urllib3.make_headers(
            user_agent=f"lidwatch/{__version__}",
            basic_auth=login and login.encode().decode("latin-1"),  # so that it goes as UTF-8
        ) | {"content-type": "application/json"}
        if token:
            self._headers["authorization"] = f"Bearer {token}".encode().decode("latin-1")

    def send(self, message: Message) -> None:
        """Post `message`. Only a status from 200 to 299 acknowledges it."""
        headers = self._headers | {"Idempotency-Key": message["id"]}
        try:
            answer = self._pool.request(
                "POST",
                self._url,
                as_json(message),
                headers=headers,
                redirect=False,
                preload_content=False,
            )
        except HTTPError as error:
            why = why_unreachable(error)
            raise OSError(f"{self._name}: {why}. Messages wait in the outbox.") from None
        answer.close()  # its body is of no use, and could be endless
        answer.release_conn()
        if answer.status in _ABOUT_THE_MESSAGE:
            raise RefusedError(f"{self._name}: it answered {answer.status}")
        if not 200 <= answer.status < 300:
            retry_after_s = None
            with suppress(InvalidHeader):
                retry_after_s = urllib3.Retry().get_retry_after(answer)
            raise DeclinedError(
                f"{self._name}: it answered {answer.status}. Messages wait in the outbox.",
                retry_after_s or 0.0,
            )

    def tend(self, status: Message | None) -> None:
        """A webhook has no heartbeat."""

    def close(self, status: Message | None) -> None:
        """Let go of the pool."""
        self._pool.clear()


class EpisodeWebhookDestination(WebhookDestination):
    """Posts each episode's end. A receiver may take every post for an alert, so it must be asked
    for, and has a queue of its own: none is sent once it is turned off, and none delays an alert.
    """

    part = "webhook_episodes"
    type_names: tuple[str, ...] = ("episode",)
