"""Puts the bridge together, and follows the rooms until a signal comes."""

import resource
import signal
from collections.abc import Sequence
from contextlib import ExitStack

import structlog

from talkstick.bridge.broker import Address, Broker
from talkstick.bridge.metrics import RoomMetrics, serving
from talkstick.bridge.mirror import Mirror
from talkstick.bridge.rooms import TOPICS, Room
from talkstick.bridge.topics import Topics
from talkstick.errors import SettingsError
from talkstick_protocol import Feed, NoFeed, Subscriber

# How soon a signal, or a broker that is back, is noticed while no room says anything.
LOOK_SECONDS = 0.2
DESCRIPTORS_A_ROOM, SPARE_DESCRIPTORS = 8, 64

log = structlog.get_logger()


def serve(
    feeds: Sequence[Feed], metrics: tuple[str, int] | None, mqtt: Address | None, topics: Topics
) -> None:
    """`metrics` is the host and the port on which to serve them."""
    rooms = {feed.endpoint: Room() for feed in feeds}
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    with ExitStack() as stack:
        broker = Broker(mqtt, topics) if mqtt else None
        mirror = Mirror(rooms, broker, topics) if broker else None
        if metrics:
            port = stack.enter_context(
                serving(RoomMetrics(rooms, broker.is_connected if broker else None), *metrics)
            )
            log.info("serving metrics", host=metrics[0], port=port)
        _allow_descriptors(len(feeds))
        subscriber = stack.enter_context(Subscriber(*feeds, topics=TOPICS))
        if broker and mirror:
            stack.enter_context(broker)
            stack.callback(mirror.withdraw)
        while not signals:
            if item := subscriber.receive(LOOK_SECONDS):
                endpoint, before = subscriber.source, rooms[subscriber.source]
                rooms[endpoint] = room = before.after(item)
                if isinstance(item, NoFeed):
                    log.warning("room is down", endpoint=endpoint, room=room.name, reason=item.reason)
                elif room.state and not before.state:
                    log.info("room is up", endpoint=endpoint, room=room.name)
                if mirror and room is not before:
                    mirror.update(endpoint)
            if mirror:
                mirror.attend()


def _allow_descriptors(rooms: int) -> None:
    needed = SPARE_DESCRIPTORS + DESCRIPTORS_A_ROOM * rooms
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if needed > most:
        raise SettingsError(f"{rooms} rooms need {needed} open files, and `ulimit -Hn` allows {most}.")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
