"""One recording, from its sound to its output files."""

import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

from talkstick.cli.outputs import output
from talkstick.engine.interface import SAMPLE_RATE, Method
from talkstick.errors import SettingsError
from talkstick.formats import export, minutes
from talkstick.settings import Settings
from talkstick_protocol import Record, to_json

if TYPE_CHECKING:
    from talkstick.audio.sound import Sound
    from talkstick.library.diarizer import Diarizer
    from talkstick.models.adapter import Models

log = structlog.get_logger()


@dataclass(frozen=True)
class Options:
    """What all recordings of one command share."""

    settings: Settings
    track: int | None
    speakers: int | None
    words: bool
    jobs: int | None

    def check(self) -> None:
        """Refuse what can be known to be wrong without loading anything."""
        if self.settings.geometry:
            from talkstick.engine.geometry import Geometry

            try:
                Geometry.parse(self.settings.geometry)
            except ValueError as error:
                raise SettingsError(f"--geometry: {error}") from error
        if self.words:
            from talkstick.words import recognisers

            recognisers.check(self.settings.models, self.settings.recogniser, self.settings.language)


@dataclass(frozen=True)
class Outputs:
    """The files to write for one recording."""

    records: Mapping[export.Format, Path]
    events: Path | None
    transcript: Path | None
    transcript_format: minutes.Format

    def paths(self) -> list[Path]:
        return [path for path in (*self.records.values(), self.events, self.transcript) if path]


@dataclass(frozen=True)
class Job:
    """`name` stands for the recording in its outputs."""

    audio: Path
    name: str
    outputs: Outputs


class Runner:
    """Does one job after another. It loads the models once, when the first recording has proved readable."""

    def __init__(self, options: Options) -> None:
        self._options = options

    def run(self, job: Job, show: Callable[[float], None], exit_if_signalled: Callable[[], None]) -> Record:
        """`show` is told how many seconds have been heard."""
        from talkstick.audio.containers import is_file
        from talkstick.audio.recording import read
        from talkstick.library import arguments
        from talkstick.library.lookahead import with_lookahead
        from talkstick.library.recordings import hear

        settings, outputs = self._options.settings, job.outputs
        holes: list[tuple[float, float]] = []
        sounds = read(
            job.audio,
            channels=settings.channels,
            track=self._options.track,
            far_end=settings.far_end,
            holes=holes,
        )
        first = next(sounds)
        try:
            geometry = arguments.geometry(settings.geometry, len(first.channels))
        except ValueError as error:
            raise SettingsError(f"{job.audio}: {error}") from error
        with ExitStack() as stack:
            writers = {form: stack.enter_context(output(path)) for form, path in outputs.records.items()}
            write_event, write_minutes = (
                stack.enter_context(output(path)) if path else None
                for path in (outputs.events, outputs.transcript)
            )
            models = self._models
            heard: Iterable[Sound] = chain([first], sounds)
            # The recogniser has the other cores, and what comes through a pipe may be live.
            if (
                self._options.jobs != 1
                and not self._options.words
                and is_file(job.audio)
                and settings.method is Method.DEFAULT
            ):
                models, heard = with_lookahead(models, heard)
            live = self._new_diarizer(models=models, channels=first.channels, geometry=geometry)
            for event in hear(live, _reporting(heard, show, exit_if_signalled)):
                if write_event:
                    write_event(to_json(event) + "\n")
            exit_if_signalled()
            live.timeline.holes = tuple(holes)
            record = live.timeline.record()
            for form, write in writers.items():
                write(export.render(record, form, file_id=job.name))
            if write_minutes:
                write_minutes(minutes.render(record, outputs.transcript_format, title=job.name))
        if (asked := self._options.speakers) and len(record.roster) != asked:
            found = len(record.roster)
            log.warning("not as many speakers as --speakers says", file=str(job.audio), found=found)
        return record

    @cached_property
    def _models(self) -> "Models":
        from talkstick.models import adapter

        return adapter.configured(self._options.settings, strict=True)

    @cached_property
    def _new_diarizer(self) -> "partial[Diarizer]":
        from talkstick.library.diarizer import Diarizer
        from talkstick.people.store import PeopleStore
        from talkstick.people.voices import voiceprints
        from talkstick.words import recognisers

        settings, speakers, words = self._options.settings, self._options.speakers, self._options.words
        people = voiceprints(PeopleStore(settings.people), self._models)
        return partial(
            Diarizer,
            method=settings.method,
            max_speakers=None if speakers else settings.max_speakers,
            speakers=speakers,
            people=people,
            floor_hold_seconds=settings.floor_hold_seconds,
            captions=words and recognisers.load(settings.models, settings.recogniser, settings.language),
            offline=True,
            room=settings.room,
        )


@contextmanager
def stopping_on_signals(
    numbers: Iterable[int] = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP),
) -> Iterator[Callable[[], None]]:
    """Exit by an exception, which removes the drafts. C code can swallow it; what this yields repeats it."""
    received: list[int] = []

    def exit_if_signalled() -> None:
        if received:
            sys.exit(128 + received[0])

    def handle(number: int, _: object) -> None:
        received.append(number)
        exit_if_signalled()

    # Under nohup, a closed terminal must go on being ignored.
    heeded = [each for each in numbers if (each, signal.getsignal(each)) != (signal.SIGHUP, signal.SIG_IGN)]
    before = {number: signal.signal(number, handle) for number in heeded}
    try:
        yield exit_if_signalled
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _reporting(
    sounds: Iterable["Sound"], show: Callable[[float], None], exit_if_signalled: Callable[[], None]
) -> Iterator["Sound"]:
    samples = 0
    for sound in sounds:
        exit_if_signalled()
        yield sound
        samples += sound.gap + len(sound.samples)
        show(samples / SAMPLE_RATE)
