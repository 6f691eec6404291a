"""The connection to an MQTT broker, which is made again for as long as it takes."""

import queue
import secrets
import ssl
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Self
from urllib.parse import unquote, urlsplit

import structlog
from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from talkstick.bridge.topics import CLAIMS, OFFLINE, ONLINE, Topics
from talkstick.errors import SettingsError

PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEPALIVE_SECONDS = 20
LONGEST_RETRY_SECONDS = 5
FAREWELL_SECONDS = 2.0

log = structlog.get_logger()


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    tls: bool
    user: str | None
    password: str | None = field(repr=False)

    @classmethod
    def parse(cls, url: str, password: str | None = None) -> Self:
        """The refusal does not quote the URL, which may hold a password."""
        with suppress(ValueError):
            parts = urlsplit(url.strip())
            plain = parts.path in ("", "/") and not parts.query and not parts.fragment and parts.port != 0
            if parts.scheme in PORTS and parts.hostname and plain:
                parts.hostname.encode("idna")
                return cls(
                    parts.hostname,
                    parts.port or PORTS[parts.scheme],
                    parts.scheme == "mqtts",
                    parts.username and unquote(parts.username),
                    password or (parts.password and unquote(parts.password)),
                )
        raise SettingsError("--mqtt: give mqtt://[USER@]HOST[:PORT], or mqtts:// for TLS.")


@cache
def _expiring(seconds: int | None) -> Properties:
    properties = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
    if seconds:
        properties.MessageExpiryInterval = seconds
    return properties


class Broker:
    """A context manager. Nothing is queued while the broker is away: `is_new` says when to send again."""

    def __init__(self, address: Address, topics: Topics) -> None:
        self.claims: queue.SimpleQueue[MQTTMessage] = queue.SimpleQueue()
        """What earlier runs and other bridges say about rooms."""
        self._address, self._status = address, topics.status
        self._new = threading.Event()
        self._trouble: str | None = None
        self._leaving = False
        # A broker drops a client when another comes with its id, and two machines may have one host name.
        client_id = f"talkstick-{topics.bridge}-{secrets.token_hex(4)}"
        self._client = Client(CallbackAPIVersion.VERSION2, client_id, protocol=MQTTv5)
        self._client.will_set(self._status, OFFLINE, qos=1, retain=True)
        self._client.reconnect_delay_set(1, LONGEST_RETRY_SECONDS)
        self._client.username_pw_set(address.user, address.password)
        if address.tls:
            self._client.tls_set()
        self._client.on_connect = lambda _client, _data, _flags, reason, _more: self._answered(reason)
        self._client.on_connect_fail = lambda *_: self._failed(sys.exception())
        self._client.on_disconnect = lambda _client, _data, _flags, reason, _more: self._ended(reason)
        self._client.on_message = lambda _client, _data, message: self._heard(message)

    def __enter__(self) -> Self:
        self._client.connect_async(
            self._address.host, self._address.port, KEEPALIVE_SECONDS, clean_start=True
        )
        self._client.loop_start()
        return self

    def __exit__(self, *_: object) -> None:
        """No will is sent after an orderly end. The client's thread may be stuck, and is left behind."""
        self._leaving = True
        with suppress(RuntimeError):  # not connected
            self._client.publish(self._status, OFFLINE, qos=1, retain=True).wait_for_publish(FAREWELL_SECONDS)
        self._client.disconnect()

    def is_connected(self) -> bool:
        return self._client.is_connected()

    def is_new(self) -> bool:
        """True once for each connection."""
        if new := self._new.is_set():
            self._new.clear()
        return new

    def retain(self, topic: str, payload: str, expiry_seconds: int | None = None) -> None:
        """An empty payload clears the topic. The broker clears it by itself after `expiry_seconds`."""
        if self.is_connected():
            self._client.publish(topic, payload, retain=True, properties=_expiring(expiry_seconds))

    def _failed(self, error: BaseException | None) -> None:
        untrusted = isinstance(error, ssl.SSLCertVerificationError)
        hint = "; a private CA's certificate goes in SSL_CERT_FILE" if untrusted else ""
        self._report(f"cannot connect: {error}{hint}")

    def _answered(self, reason: ReasonCode) -> None:
        if reason.is_failure:
            hint = "; it must speak MQTT 5" if reason == "Unsupported protocol version" else ""
            self._report(f"refused: {reason}{hint}")
            return
        self._trouble = None
        log.info("connected to the broker", host=self._address.host, port=self._address.port)
        self._client.subscribe([(topic, SubscribeOptions(noLocal=True)) for topic in (self._status, *CLAIMS)])
        self.retain(self._status, ONLINE)
        self._new.set()

    def _heard(self, message: MQTTMessage) -> None:
        if message.topic != self._status:
            self.claims.put(message)
        elif message.payload == OFFLINE.encode() and not message.retain and not self._leaving:
            # It is the will of an earlier run, or of another bridge of this name.
            self.retain(self._status, ONLINE)

    def _ended(self, reason: ReasonCode) -> None:
        if reason.is_failure and not self._trouble:
            self._report("the connection was lost")

    def _report(self, trouble: str) -> None:
        if trouble != self._trouble:
            self._trouble = trouble
            log.warning("no broker; trying on", host=self._address.host, reason=trouble)
