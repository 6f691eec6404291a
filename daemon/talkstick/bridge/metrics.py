"""The rooms as Prometheus metrics. They hold no person's name."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import get_args

from prometheus_client import CollectorRegistry, ProcessCollector, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from talkstick.bridge.rooms import Room
from talkstick.errors import EndpointError
from talkstick_protocol import Audio

LABELS = ("endpoint", "room")


class RoomMetrics(Collector):
    """Made at each scrape. A room that is down has only `up`: no stale figure passes for a fresh one."""

    def __init__(self, rooms: Mapping[str, Room], broker_connected: Callable[[], bool] | None) -> None:
        self._rooms, self._broker_connected = rooms, broker_connected

    def collect(self) -> Iterator[Metric]:
        def gauge(name: str, meaning: str, *more_labels: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"talkstick_{name}", meaning, labels=(*LABELS, *more_labels))

        up = gauge("room_up", "1 if the room's daemon is sending its events.")
        audio = gauge("audio_state", "1 for the state that the room's microphone is in.", "state")
        level = gauge("audio_level_dbfs", "The last second's level, in dB below full scale.")
        lag = gauge("lag_seconds", "Audio captured and not yet heard.")
        dropped = CounterMetricFamily(
            "talkstick_dropped_audio_seconds", "Audio lost since the daemon started.", labels=LABELS
        )
        problems = gauge("problems", "How many things the daemon goes on without, such as a model.")
        meeting = gauge("in_meeting", "1 during a meeting.")
        speakers = gauge("speakers", "How many have spoken in this meeting.")
        for endpoint, room in list(self._rooms.items()):
            labels, state = (endpoint, room.name), room.state
            up.add_metric(labels, state is not None)
            if state is None:
                continue
            for possible in get_args(Audio):
                audio.add_metric((*labels, possible), state.audio == possible)
            if state.level_db is not None:
                level.add_metric(labels, state.level_db)
            lag.add_metric(labels, state.lag_seconds)
            dropped.add_metric(labels, state.dropped_seconds)
            problems.add_metric(labels, len(state.problems))
            meeting.add_metric(labels, room.meeting is not None)
            speakers.add_metric(labels, len(room.speakers))
        yield from (up, audio, level, lag, dropped, problems, meeting, speakers)
        if self._broker_connected:
            meaning = "1 if the bridge is connected to its broker."
            yield GaugeMetricFamily("talkstick_mqtt_connected", meaning, self._broker_connected())


@contextmanager
def serving(metrics: RoomMetrics, host: str, port: int) -> Iterator[int]:
    """Serve on a thread of its own. Gives the port."""
    registry = CollectorRegistry()
    registry.register(metrics)
    ProcessCollector(registry=registry)
    try:
        server, _ = start_http_server(port, host, registry)
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", error)
        raise EndpointError(f"Cannot serve the metrics on port {port} of {host}: {reason}.") from error
    with server:
        try:
            yield server.server_port
        finally:
            server.shutdown()
