"""The library's timeline: the protocol's, which can also show itself and be written to a file."""

from os import PathLike
from pathlib import Path

import talkstick_protocol
from talkstick.formats import export, minutes, picture
from talkstick.formats.drafts import whole_file
from talkstick.formats.labels import Labels, clock
from talkstick.formats.text import one_line

MOST_SPEAKERS_IN_SUMMARY = 10


class Timeline(talkstick_protocol.Timeline):
    """Who spoke when. It prints as a summary, and a notebook shows it as a picture."""

    recording: str | None = None
    """The name of the file that it was made from, without the extension. RTTM has it as the file id."""

    def render(self, format: str) -> str:
        """The record as "rttm", "json", "csv", "vtt" or "svg", or the minutes as "md", "txt" or "srt"."""
        if format in tuple(export.Format):
            return export.render(self.record(), export.Format(format), file_id=self.recording)
        if format in tuple(minutes.Format):
            return self.transcript(format)
        known = dict.fromkeys([*export.Format, *minutes.Format])
        raise ValueError(f"The format must be one of {', '.join(known)}, not {format!r}.")

    def transcript(self, format: str = minutes.Format.TEXT) -> str:
        """Who said what, as "md", "txt", "srt", "vtt" or "json"."""
        if format not in tuple(minutes.Format):
            raise ValueError(f"The format must be one of {', '.join(minutes.Format)}, not {format!r}.")
        record = self.record()
        if record.roster and not record.captions:
            raise ValueError("This timeline has no words. They are written down with captions=True.")
        return minutes.render(record, minutes.Format(format), title=self.recording)

    def write(self, path: str | PathLike[str], format: str | None = None) -> None:
        """Saves what `render` gives. The format is by default the path's extension."""
        _save(path, self.render(format or _extension(path)))

    def write_transcript(self, path: str | PathLike[str], format: str | None = None) -> None:
        """Saves what `transcript` gives. The format is by default the path's extension."""
        _save(path, self.transcript(format or _extension(path)))

    def __repr__(self) -> str:
        record = self.record(turns=False)
        labels, count = Labels(record), len(record.roster)
        talk = [f"{labels[each.speaker]} {clock(each.seconds)}" for each in record.roster]
        if count > MOST_SPEAKERS_IN_SUMMARY:
            talk[MOST_SPEAKERS_IN_SUMMARY:] = ["..."]
        source = f" of {self.recording}" if self.recording else ""
        speakers = f"{count} speaker{'s' * (count != 1)}" + (f" ({', '.join(talk)})" if talk else "")
        return one_line(f"<Timeline{source}: {clock(record.seconds)}, {speakers}>")

    def _repr_svg_(self) -> str:
        return picture.svg(self.record())


def _extension(path: str | PathLike[str]) -> str:
    return Path(path).suffix[1:].lower()


def _save(path: str | PathLike[str], text: str) -> None:
    with whole_file(Path(path).expanduser()) as write:
        write(text)
