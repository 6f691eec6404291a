"""Where each speaker is heard: their side of a call, their own channel and their direction."""

from collections.abc import Collection

from talkstick_protocol import Timeline
from talkstick_protocol.stretches import Voices


class Origins:
    """Keeps what the engine has said by its own ids, each of which is on one side for life."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._places: dict[str, tuple[bool, int | None, float | None]] = {}
        self._last_heard: dict[str, str] = {}  # the engine's id, by the id that stands for it
        self._room_before: list[str] = []  # who spoke in the room while the call did, in the last label

    def note(self, speaker: str, remote: bool, channel: int | None, azimuth: float | None) -> None:
        self._places[speaker] = remote, channel, azimuth
        if self._last_heard.get(standing := self._timeline.resolve(speaker), standing) == speaker:
            self._show(speaker)

    def heard(self, speakers: Collection[str]) -> None:
        """These are speaking, so the roster is to show where they are now.

        Someone whom the call repeats as they speak in the room is in the room, with a laptop that has joined.
        """
        resolve, on_call = self._timeline.resolve, self.voices(tuple(speakers)).remote
        in_room = {resolve(each) for each in (*self._room_before, *speakers) if each not in on_call}
        self._room_before = [each for each in speakers if on_call and each not in on_call]
        for speaker in speakers:
            if speaker not in on_call or resolve(speaker) not in in_room:
                self._show(speaker)

    def _show(self, speaker: str) -> None:
        standing = self._timeline.resolve(speaker)
        self._last_heard[standing] = speaker
        remote, channel, azimuth = self._places.get(speaker, (False, None, None))
        self._timeline.locate(standing, remote=remote, channel=channel, azimuth=azimuth)

    def follow_turns(self, speaker: str) -> None:
        """After a correction, the roster shows the side of the speaker's last turn."""
        timeline = self._timeline
        last = next((who for _, _, who in timeline.stretches_latest_first() if speaker in who.speakers), None)
        if last and (remote := speaker in last.remote) != timeline.entry(speaker).remote:
            timeline.locate(speaker, remote=remote, channel=None)

    def voices(self, speakers: tuple[str, ...]) -> Voices:
        """The engine's ids, with their sides."""
        return Voices(speakers, tuple(each for each in speakers if self._places.get(each, (False,))[0]))
