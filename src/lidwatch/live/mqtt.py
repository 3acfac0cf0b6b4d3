"""Delivery to an MQTT broker."""

import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from math import inf
from urllib.parse import unquote

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode

from lidwatch.errors import LidwatchError
from lidwatch.live.delivery import outbox_key
from lidwatch.live.messages import FORMAT_VERSION, Message, as_json, utc_of
from lidwatch.live.secrets import read_secret
from lidwatch.network import (
    public_name,
    refuse_plaintext_secret,
    split_address,
    tls_context,
    why_unreachable,
)
from lidwatch.settings import MonitorSettings

HEARTBEAT_S = 10.0
_KEEPALIVE_S, _ANSWER_S = 20, 10.0
_LAST_SEEN = ("time_s", "utc", "device", "format_version", "problems")


class MqttDestination:
    """Publishes at QoS 1 to PREFIX/DEVICE/alert, /episode, /window and, retained, /status
    and /last_seen.

    Each connection has a new client: the outbox alone remembers what is still owed.
    """

    part = "mqtt"
    type_names: tuple[str, ...] = ("alert", "episode", "window")

    def __init__(self, address: str, live: MonitorSettings) -> None:
        parts = split_address("--mqtt", address, ("mqtts", "mqtt"))
        prefix = unquote(parts.path).strip("/") or "lidwatch"
        if parts.fragment or address.endswith("#") or {"+", "#"} & set(prefix):
            raise LidwatchError("--mqtt: a topic to publish to may not hold + or #. Remove them.")
        self._name, self._device = public_name(parts), live.device
        self._topic = f"{prefix}/{live.device}"
        self.key = outbox_key(self.part, parts, prefix)
        # Under one id, a new connection ends the old one, whose will then cannot come late.
        # Every broker must take 23 letters and digits.
        own_id = f"lidwatch{hashlib.sha256(self._topic.encode()).hexdigest()[:15]}"
        self._client_id = read_secret("LIDWATCH_MQTT_CLIENT_ID") or own_id
        self._tls = tls_context(live.ca_file) if parts.scheme == "mqtts" else None
        self._host, self._port = str(parts.hostname), parts.port or (8883 if self._tls else 1883)
        self._user = read_secret("LIDWATCH_MQTT_USER") or unquote(parts.username or "")
        self._password = read_secret("LIDWATCH_MQTT_PASSWORD") or unquote(parts.password or "")
        if self._password and not self._user:
            raise LidwatchError("--mqtt: there is a password and no user. Set LIDWATCH_MQTT_USER.")
        if self.part not in live.allow_plaintext:
            refuse_plaintext_secret(self.part, parts, bool(self._password))
        self._client: Client | None = None
        self._beaten_news: tuple[str, bool] | None = None
        self._beat_s, self._refusal = -inf, ""

    def send(self, message: Message) -> None:
        """Publish, and wait for the broker's acknowledgement."""
        with self._connection() as client:
            is_retained = message["type"] in ("status", "last_seen")
            topic = f"{self._topic}/{message['type']}"
            receipt = client.publish(topic, as_json(message), qos=1, retain=is_retained)
            if receipt.rc:
                raise OSError("the connection was lost")
            self._wait(client, receipt.is_published)

    def tend(self, status: Message | None) -> None:
        """Stay connected, and publish the status when its state changes or a heartbeat is due."""
        with self._connection() as client:
            if client.loop(timeout=0):
                raise OSError("the connection was lost")
        now_s = time.monotonic()
        news = (status["state"], status["alarm_works"]) if status else None
        if status and (news != self._beaten_news or now_s - self._beat_s >= HEARTBEAT_S):
            # A will is fixed when the connection is made, so it cannot tell when the box was last
            # heard of, and it replaces the status that could. That goes where the will does not.
            last_seen = {name: status[name] for name in _LAST_SEEN} | {"type": "last_seen"}
            self.send(last_seen | {"id": f"{status['id']}-seen", "last_state": status["state"]})
            self.send(status)
            self._beat_s, self._beaten_news = now_s, news

    def close(self, status: Message | None) -> None:
        """Say that the monitor has stopped. If it has crashed instead, leave that to the will."""
        if status and status["state"] == "stopped":
            with suppress(OSError), self._connection() as client:
                self.tend(status)
                client.disconnect()
        self._drop()

    @contextmanager
    def _connection(self) -> Iterator[Client]:
        try:
            yield self._client or self._connect()
        except OSError as error:
            self._drop()
            why = self._refusal or why_unreachable(error)
            raise OSError(f"{self._name}: {why}. Messages wait in the outbox.") from None

    def _connect(self) -> Client:
        client = self._client = Client(
            CallbackAPIVersion.VERSION2, self._client_id, reconnect_on_failure=False
        )
        if self._tls:
            client.tls_set_context(self._tls)
        if self._user:
            client.username_pw_set(self._user, self._password or None)
        will = {
            "type": "status",
            "state": "lost",
            "alarm_works": None,
            "connected_utc": utc_of(time.monotonic()),
            "device": self._device,
            "format_version": FORMAT_VERSION,
        }
        client.will_set(f"{self._topic}/status", as_json(will), qos=1, retain=True)
        client.on_connect = lambda _client, _data, _flags, reason, _properties: setattr(
            self, "_refusal", f"it refused the connection ({reason})" if reason.is_failure else ""
        )
        self._beat_s, self._refusal = -inf, ""
        client.connect(self._host, self._port, _KEEPALIVE_S)
        self._wait(client, client.is_connected)
        return client

    def _wait(self, client: Client, is_done: Callable[[], bool]) -> None:
        deadline_s = time.monotonic() + _ANSWER_S
        while not is_done():
            if (code := client.loop(timeout=0.5)) == MQTTErrorCode.MQTT_ERR_PROTOCOL:
                raise OSError("it does not speak MQTT 3.1.1")
            if code:
                raise OSError("the connection was lost")
            if time.monotonic() > deadline_s:
                raise OSError("no answer in time")

    def _drop(self) -> None:
        if self._client and (connection := self._client.socket()):
            connection.close()
        self._client = None
