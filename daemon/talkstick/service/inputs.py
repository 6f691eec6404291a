"""The sources that listen to a device: the room's microphone, and the far end of a call."""

import re
import time
from abc import abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from talkstick.audio import portaudio, sound_server
from talkstick.audio.address import Address
from talkstick.audio.capture import Capture
from talkstick.audio.channels import SPEAKERS, Wiring, far_channel
from talkstick.audio.devices import Input, find_input, find_speakers
from talkstick.audio.portaudio import NoPortAudioError
from talkstick.audio.sound_server import FrozenError, News
from talkstick.engine.geometry import Geometry
from talkstick.errors import DeviceError
from talkstick.service import microphone
from talkstick.service.sources import CLOSED, NO_ANSWER, Condition, RoomAndCall, Source
from talkstick.service.streams import LiveStream
from talkstick.settings import Settings

CHECK_SECONDS = 0.4
FIRST_CHECK_SECONDS = 0.05
RETRY_SECONDS = 1.0
LOAD_SECONDS = 2.0
# The speakers' stream stays open for this long after the last program has stopped playing.
LINGER_SECONDS = 3.0


def listen_to(settings: Settings, wake: Callable[[], None]) -> Source:
    """The microphone and, if one is set, the far end."""
    room, call = Address.of(settings.device), Address.of(settings.far_end)
    has_own_input = settings.far_end and not far_channel(settings.far_end)
    if not room or (has_own_input and not call):
        # A missing PortAudio is refused here. Loading it asks the sound server, which may be frozen.
        with suppress(TimeoutError):
            ThreadPoolExecutor(1).submit(portaudio.library).result(LOAD_SECONDS)
    source: Source = (
        LiveStream(room, settings.raw, wake, partial(microphone.wiring, settings, room.shown))
        if room
        else Microphone(settings, wake)
    )
    if call:
        source = RoomAndCall(source, LiveStream(call, settings.raw, wake), wake)
    elif settings.far_end == SPEAKERS:
        source = RoomAndCall(source, Speakers(source, wake), wake)
    elif settings.far_end and has_own_input:
        source = RoomAndCall(source, CallInput(settings.far_end, wake), wake)
    source.far_end = call.shown if call else settings.far_end
    return source


def geometry_problems(settings: Settings, source: Source) -> tuple[str, ...]:
    """For `state`: why the channels that are heard give no directions."""
    wiring = source.condition.wiring
    problem = settings.geometry and wiring and Geometry.parse(settings.geometry).problem(len(wiring.room))
    return (problem,) if problem else ()


class Line(Source):
    """Keeps one input open, and gets it back whenever it is lost."""

    _found_before: str | None = None
    """Part of a name must not come to mean another device once the first is unplugged."""

    @property
    def condition(self) -> Condition:
        """This holds even while the thread is stuck in a question to the sound server."""
        condition = self._condition
        return NO_ANSWER if condition.ring and condition.ring.stalled else condition

    def run(self) -> None:
        while True:
            with self._changed:
                if not self._wanted:
                    self._report(CLOSED)
                    self._changed.wait_for(lambda: self._wanted)
            try:
                self._listen()
            except NoPortAudioError:
                raise
            except DeviceError as error:
                self._fail(error)
                with self._changed:
                    self._changed.wait_for(lambda: not self._wanted, RETRY_SECONDS)

    @abstractmethod
    def _find(self) -> Input: ...

    def _wiring(self, device: Input) -> Wiring | None:
        return None

    def _is_outdated(self, device: Input, news: str) -> bool:
        """Whether another input, or none, should be open in place of this one."""
        return bool(device.is_default and " on server" in news and self._find() != device)

    def _listen(self) -> None:
        self._capture(self._find())

    def _capture(self, device: Input) -> None:
        with Capture(device, self._wake) as capture, News(expected=bool(capture.device.source)) as news:
            ring, name, wiring = capture.ring, capture.device.name, self._wiring(capture.device)
            flowing = Condition("ok", None, name, ring, wiring, capture.device.full_name)
            # Each fault is reported before the stream is closed, which may hang.
            try:
                while self._wanted and not capture.in_the_way:
                    told = news.wait(CHECK_SECONDS if self._condition is flowing else FIRST_CHECK_SECONDS)
                    if capture.is_lost(told):
                        raise DeviceError(f"The input {name!r} was unplugged or taken away.")
                    if ring.stalled:
                        self._report(Condition("stalled", NO_ANSWER.problem, name))
                        return
                    if self._is_outdated(capture.device, told):
                        break
                    if ring.written and self._condition is not flowing:
                        self._report(flowing)
            except DeviceError as error:
                self._fail(error)
                raise
            finally:
                ring.close()
            if not self._wanted:
                self._report(NO_ANSWER)

    def _fail(self, error: DeviceError) -> None:
        self._report(NO_ANSWER if isinstance(error, FrozenError) else Condition("missing", str(error)))

    def _remember(self, device: Input) -> Input:
        if not device.is_default or not device.source:
            self._found_before = device.full_name if device.source else device.name
        return device


class Microphone(Line):
    def __init__(self, settings: Settings, wake: Callable[[], None]) -> None:
        super().__init__(wake)
        self._settings = settings

    def _find(self) -> Input:
        device = microphone.look_for(self._settings, self._found_before)
        if device.source:  # so that nothing is opened in vain
            self._wiring(device)
        return self._remember(device) if self._settings.device else device

    def _wiring(self, device: Input) -> Wiring:
        return microphone.wiring(self._settings, device.name, device.channels)


class CallInput(Line):
    """A far end that comes in through an input of its own."""

    def __init__(self, name: str, wake: Callable[[], None]) -> None:
        super().__init__(wake)
        self._name = name

    def _find(self) -> Input:
        return self._remember(find_input(self._found_before or self._name, exactly=bool(self._found_before)))


class Speakers(Line):
    """What the default output plays. Its stream is open only while a program plays.

    So it costs nothing between calls, and lets the loudspeaker go to sleep.
    """

    def __init__(self, room: Source, wake: Callable[[], None]) -> None:
        super().__init__(wake)
        self._room = room
        self._quiet_since: float | None = None

    def _find(self) -> Input:
        device = find_speakers()
        if device.full_name == self._room.condition.full_name:
            raise DeviceError(f"{device.name!r} is the room's microphone, so it cannot be the far end too.")
        return device

    def _listen(self) -> None:
        with News() as news:
            device, playing = self._find(), sound_server.is_playing()
            while self._wanted and not playing:
                if self._condition != (waiting := Condition("ok", device=device.name)):
                    self._report(waiting)
                told = news.wait(CHECK_SECONDS)
                device = self._find() if _concerns_outputs(told) else device
                playing = _concerns_players(told) and sound_server.is_playing()
        if self._wanted:
            self._quiet_since = None
            self._capture(device)

    def _is_outdated(self, device: Input, news: str) -> bool:
        if _concerns_players(news):
            self._quiet_since = None if sound_server.is_playing() else self._quiet_since or time.monotonic()
        if self._quiet_since and time.monotonic() > self._quiet_since + LINGER_SECONDS:
            return True
        return _concerns_outputs(news) and self._find() != device


def _concerns_outputs(news: str) -> bool:
    return bool(re.search(r" on server|'(new|remove)' on (sink|source-output) #", news))


def _concerns_players(news: str) -> bool:
    return " on server" in news or " on sink-input" in news
