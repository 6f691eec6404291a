"""`talkstick.diarize`: a whole recording in one call."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import chain
from os import PathLike
from pathlib import Path

from numpy.typing import ArrayLike

from talkstick.audio.sound import Sound
from talkstick.engine.interface import MOST_CHANNELS, SAMPLE_RATE, Method, Voiceprint
from talkstick.library import arguments
from talkstick.library.diarizer import Diarizer
from talkstick.library.lookahead import with_lookahead
from talkstick.library.timeline import Timeline
from talkstick.models.adapter import Models
from talkstick.words.interface import Recogniser
from talkstick.words.recognisers import MOONSHINE
from talkstick_protocol import Event


def diarize(
    audio: str | PathLike[str] | ArrayLike,
    rate: int | None = None,
    *,
    far: ArrayLike | None = None,
    models: str | PathLike[str] | Models | None = None,
    method: str = Method.DEFAULT,
    max_speakers: int | None = None,
    speakers: int | None = None,
    geometry: str | None = None,
    captions: bool | Recogniser = False,
    recogniser: str = MOONSHINE,
    language: str | None = None,
    people: str | PathLike[str] | Mapping[str, Voiceprint] | None = None,
    room: str = "room",
    started: datetime | None = None,
) -> Timeline:
    """Who spoke when in a file, or in samples at `rate`: [frames] or [frames, channels].

    With `captions`, also what they said. docs/library.md has every argument.
    """

    def diarizer(rate: int, channels: int, models: str | PathLike[str] | Models | None) -> Diarizer:
        return Diarizer(
            rate,
            channels,
            models=models,
            method=method,
            max_speakers=max_speakers,
            speakers=speakers,
            geometry=arguments.geometry(geometry, channels),
            captions=captions,
            recogniser=recogniser,
            language=language,
            offline=True,
            people=people,
            room=room,
            started=started,
        )

    if isinstance(audio, str | PathLike):
        if rate is not None or far is not None:
            raise TypeError("rate and far go with samples. A file has its own rate.")
        from talkstick.audio.recording import read

        path, holes = Path(audio).expanduser(), list[tuple[float, float]]()
        sounds = read(path, holes=holes)
        first = next(sounds)  # so that a wrong file is refused before the models are loaded
        heard: Iterable[Sound] = chain([first], sounds)
        if not captions and method == Method.DEFAULT:  # The recogniser has the other cores.
            models, heard = with_lookahead(arguments.models(models), heard)
        timeline = Timeline.of(hear(diarizer(SAMPLE_RATE, len(first.channels), models), heard))
        timeline.recording, timeline.holes = path.stem, tuple(holes)
        return timeline
    samples = arguments.samples(audio, "audio")
    if rate is None:
        raise TypeError("Samples need their rate, as in diarize(samples, rate=48000).")
    if samples.shape[1] > MOST_CHANNELS:
        hint = " If it is [channels, frames], transpose it." if len(samples) <= MOST_CHANNELS else ""
        raise ValueError(f"audio has the shape {samples.shape}: more than {MOST_CHANNELS} channels.{hint}")
    live = diarizer(rate, samples.shape[1], models)
    return Timeline.of(live.feed(samples, far) + live.finish())


def hear(live: Diarizer, sounds: Iterable[Sound]) -> Iterator[Event]:
    """Every event of a recording, as soon as it is decided."""
    for sound in sounds:
        yield from live.use_channels(sound.channels)
        if sound.gap:
            yield from live.skip(sound.gap)
        yield from live.feed(sound.samples, sound.far)
    yield from live.finish()
