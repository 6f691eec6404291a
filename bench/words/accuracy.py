"""cpWER of a file's and of live captions, beside the true turns and beside Whisper with `transcript`."""

import hashlib
import json
import os
import threading
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.cache import cache_folder, remembering
from bench.figures import Figure, present
from bench.report import Report, number, percent, track
from bench.words.errors import Errors, Said, cpwer, read_stm
from talkstick import Diarizer
from talkstick.audio.files import read_all
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.errors import FileError
from talkstick.formats.transcripts import Format
from talkstick.formats.transcripts.transcript import Transcript
from talkstick.models import adapter
from talkstick.words import moonshine, recognisers
from talkstick.words.interface import Words
from talkstick.words.recognition import Inline
from talkstick_protocol import Record

TRUE, FILE, LIVE, WHISPER = "True turns", "File", "Live", "Whisper, then `transcript`"
START_STEP_SAMPLES = 3700  # Each further start has this much more silence in front.


class Remembered:
    """Moonshine, from disk for sound that it has heard. `cpu_seconds` counts as if it had not."""

    def __init__(self, models: Path) -> None:
        self._recogniser = recognisers.load(models)
        files = (Path(moonshine.__file__), models / recognisers.MOONSHINE / moonshine.DECODER)
        key = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]
        self._folder = cache_folder() / f"words-{key}"
        self._folder.mkdir(exist_ok=True)
        self._lock = threading.Lock()
        self.cpu_seconds = 0.0

    def recognise(self, samples: Floats, draft: tuple[int, ...] = ()) -> Words:
        path = self._folder / hashlib.sha256(samples.tobytes()).hexdigest()
        if not path.exists():
            began = time.thread_time()
            words = self._recogniser.recognise(samples)
            draft_path = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
            draft_path.write_text(json.dumps([words.text, time.thread_time() - began]))
            draft_path.replace(path)
        text, seconds = json.loads(path.read_text())
        with self._lock:
            self.cpu_seconds += seconds
        return Words(text)


class FinalsOnly(Inline):
    """Interim captions cost much, and change no final one."""

    def takes_interim(self) -> bool:
        return False


@dataclass
class Result:
    errors: Errors
    cpu_seconds: float
    seconds: float

    def __add__(self, other: "Result") -> "Result":
        return Result(
            self.errors + other.errors, self.cpu_seconds + other.cpu_seconds, self.seconds + other.seconds
        )


def transcribed(corpus: Path) -> list[tuple[Path, list[Said]]]:
    """Each recording that has an STM file in words/."""
    found = [
        (audio, read_stm(stm))
        for stm in sorted(corpus.glob("words/*.stm"))
        for audio in corpus.glob(f"*/{stm.stem}.*")
        if audio.suffix in (".opus", ".flac", ".wav")
    ]
    if not found:
        raise FileError(f"{corpus}: has no recording with an STM file in words/")
    return found


def captioned(samples: Floats, models: adapter.Models, recogniser: Remembered, *, offline: bool) -> Record:
    diarizer = Diarizer(
        models=models, captions=recogniser if offline else FinalsOnly(recogniser), offline=offline
    )
    diarizer.feed(samples)
    diarizer.finish()
    return diarizer.timeline.record()


def whispered(samples: Floats, folder: Path, record: Record) -> tuple[list[Said], float]:
    """Whisper on the whole file, with word times, and the CPU seconds that it took."""
    from faster_whisper import WhisperModel

    model = WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=1)
    began = time.process_time()
    found, _ = model.transcribe(samples, language="en", beam_size=1, word_timestamps=True)
    segments = [
        {
            **{"start": each.start, "end": each.end, "text": each.text},
            "words": [{"start": word.start, "end": word.end, "word": word.word} for word in each.words],
        }
        for each in found
    ]
    written = json.loads(Transcript(json.dumps({"segments": segments}), record).render(Format.JSON))
    words = (word for segment in written["segments"] for word in segment["words"])
    said = [Said(word["start"], word["end"], word["speaker"], word["word"]) for word in words]
    return said, time.process_time() - began


def measure(corpus: Path, folder: Path, whisper: Path | None, starts: int, report: Report) -> bool:
    models, recogniser = remembering(adapter.load(folder, strict=True)), Remembered(folder)
    results: defaultdict[str, dict[str, Result]] = defaultdict(dict)
    for audio, reference in track(transcribed(corpus), "Words"):
        samples = read_all(audio)
        seconds, recogniser.cpu_seconds = len(samples) / SAMPLE_RATE, 0.0
        turns = (
            (line, samples[round(line.start * SAMPLE_RATE) : round(line.end * SAMPLE_RATE)])
            for line in reference
        )
        heard = [line._replace(text=recogniser.recognise(sound).text) for line, sound in turns]
        results[TRUE][audio.stem] = Result(cpwer(reference, heard), recogniser.cpu_seconds, seconds)
        for way in (LIVE, FILE):
            errors, recogniser.cpu_seconds = Errors(), 0.0
            for start in reversed(range(starts)):
                late = np.pad(samples, (start * START_STEP_SAMPLES, 0))
                record = captioned(late, models, recogniser, offline=way == FILE)
                errors += cpwer(reference, (Said(c.start, c.end, c.speaker, c.text) for c in record.captions))
            results[way][audio.stem] = Result(errors, recogniser.cpu_seconds / starts, seconds)
        if whisper:
            heard, cpu_seconds = whispered(samples, whisper, record)
            results[WHISPER][audio.stem] = Result(cpwer(reference, heard), cpu_seconds, seconds)
    return _present(results, report)


def _present(results: dict[str, dict[str, Result]], report: Report) -> bool:
    names = list(results[TRUE])
    pooled = {
        way: sum((each for name, each in row.items() if name.startswith("words")), Result(Errors(), 0, 0))
        for way, row in results.items()
    }
    report.table(
        "cpWER in percent, and the recogniser's share of a core on `words`",
        ["Turns", *names, "words, pooled", "CPU, %"],
        (
            [
                way,
                *(number(each.errors.percent) for each in (*row.values(), pooled[way])),
                percent(pooled[way].cpu_seconds / max(pooled[way].seconds, 1)),
            ]
            for way, row in results.items()
        ),
    )
    figures = []
    for way in (FILE, LIVE):
        more = pooled[way].errors.percent - pooled[TRUE].errors.percent
        figures.append(Figure(f"{way}: cpWER on words over the true turns, points", more, 3, digits=1))
        figures += [
            Figure(f"{way}: cpWER on {name}", results[way][name].errors.percent, 35, digits=1)
            for name in names
            if name.startswith("ami")
        ]
    return present(report, "Words", figures)
