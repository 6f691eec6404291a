"""A record as an SVG picture: a row for each speaker, with time running to the right."""

import html
import math
import unicodedata
from collections.abc import Iterator

from talkstick.formats.labels import Labels, clock
from talkstick.formats.text import one_line
from talkstick.formats.turns import SpeakerTurn, speaker_turns
from talkstick_protocol import Record

# Okabe and Ito's colours, which colour-blind people can tell apart, in the display's order.
COLOURS = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#0072b2", "#d55e00", "#c9b800", "#555b66")
INK, RULE, TRACK = "#1b1f27", "#c8ccd2", "#f2f3f5"
# In pixels.
WIDTH, MARGIN, ROW, BAR, AXIS, FONT, TOTALS = 960, 12, 28, 18, 26, 13, 104
THINNEST_BAR = 0.5
# A label is cut at this width, counted in narrow letters of about 0.62 em.
LABEL_LETTERS, LETTER = 28, 0.62 * FONT
MOST_TICKS = 10
TICK_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)


def svg(record: Record) -> str:
    """It has no script, style sheet or id, so it can stand in a page beside others."""
    labels, turns = Labels(record), speaker_turns(record)
    shown = [_shortened(one_line(labels[entry.speaker])) for entry in record.roster]
    left = 2 * MARGIN + round(LETTER * max([3, *map(_letters, shown)]))
    right, bottom = WIDTH - MARGIN - TOTALS, MARGIN + ROW * max(1, len(shown))
    seconds = max(record.seconds - record.since, 0.001)

    def x(time: float) -> float:
        return left + (right - left) * (time - record.since) / seconds

    parts = [f'<rect width="{WIDTH}" height="{bottom + AXIS}" fill="#fff"/>']
    by_speaker: dict[str, list[SpeakerTurn]] = {}
    for turn in turns:
        by_speaker.setdefault(turn.speaker, []).append(turn)
    total = sum(entry.seconds for entry in record.roster) or 1.0
    for row, (entry, label) in enumerate(zip(record.roster, shown, strict=True)):
        top = MARGIN + ROW * row + (ROW - BAR) // 2
        bars = "".join(
            f"M{x(turn.start):.2f} {top}h{max(THINNEST_BAR, x(turn.end) - x(turn.start)):.2f}v{BAR}"
            f"H{x(turn.start):.2f}z"
            for turn in by_speaker.get(entry.speaker, ())
        )
        colour = COLOURS[(int(entry.speaker) - 1 if entry.speaker.isdecimal() else row) % len(COLOURS)]
        baseline, talk = top + BAR - 4, f"{clock(entry.seconds)}, {100 * entry.seconds / total:.0f} %"
        parts += [
            f'<rect x="{left}" y="{top}" width="{right - left}" height="{BAR}" fill="{TRACK}"/>',
            f'<path d="{bars}" fill="{colour}"><title>{_escaped(labels[entry.speaker])}</title></path>',
            _text(label, left - MARGIN, baseline, "end"),
            _text(talk, right + MARGIN, baseline, "start"),
        ]
    if not shown:
        parts.append(_text("No speaker was found.", (left + right) / 2, bottom - ROW / 3, "middle"))
    parts.append(f'<path d="M{left} {bottom}H{right}" stroke="{RULE}"/>')
    for time in _ticks(record.since, record.seconds):
        parts.append(f'<path d="M{x(time):.2f} {bottom}v5" stroke="{RULE}"/>')
        parts.append(_text(clock(time), x(time), bottom + 19, "middle"))
    size = f'width="{WIDTH}" height="{bottom + AXIS}" viewBox="0 0 {WIDTH} {bottom + AXIS}"'
    looks = f'font-family="sans-serif" font-size="{FONT}" fill="{INK}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {looks} role="img" aria-label="Who spoke when">'
    return "\n".join([head, *parts, "</svg>\n"])


def _ticks(start: float, end: float) -> Iterator[int]:
    least = (end - start) / MOST_TICKS
    step = next((each for each in TICK_SECONDS if each >= least), 3600 * math.ceil(least / 3600))
    return iter(range(step * math.ceil(start / step), math.floor(end) + 1, step))


def _text(text: str, x: float, y: float, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{_escaped(text)}</text>'


def _escaped(text: str) -> str:
    return html.escape(one_line(text), quote=False)


def _letters(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def _shortened(label: str) -> str:
    if _letters(label) <= LABEL_LETTERS:
        return label
    label = label[:LABEL_LETTERS]
    while _letters(label) >= LABEL_LETTERS:
        label = label[:-1]
    return label + "\u2026"
