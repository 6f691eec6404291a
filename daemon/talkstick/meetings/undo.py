"""What it takes to undo a meeting's latest merge or assignment, while it runs and once it is over."""

import uuid
from typing import Literal, Self

from pydantic import Field

from talkstick.meetings.names import without_name
from talkstick.meetings.wording import called, stretch
from talkstick_protocol import RosterEntry, Timeline, Turn, Undoable
from talkstick_protocol.events import Model
from talkstick_protocol.stretches import SILENCE, Stretches, Voices
from talkstick_protocol.timeline import KEPT_STRETCHES, voices_of


class Reversal(Model):
    """The meeting before a correction, as far as that changed it. It holds no words."""

    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:12])
    kind: Literal["merge", "assign"]
    sources: tuple[str, ...]
    """Who lost speech."""
    receiver: str
    roster: tuple[RosterEntry, ...]
    turns: tuple[Turn, ...]
    """Those that changed, in order."""
    captions: dict[int, str] = Field(default_factory=dict)
    """The speaker of each caption that was wholly a source's, by its number."""

    @classmethod
    def before(
        cls,
        timeline: Timeline,
        kind: Literal["merge", "assign"],
        sources: set[str],
        receiver: str,
        turns: list[Turn],
    ) -> Self:
        """From the timeline as it is before these turns change hands."""
        owners = timeline.caption_speakers(turns[0].start, turns[-1].end) if turns else {}
        captions = {number: speaker for number, speaker in owners.items() if speaker in sources}
        return cls(
            kind=kind,
            sources=tuple(sorted(sources)),
            receiver=receiver,
            roster=timeline.roster(),
            turns=tuple(turns),
            captions=captions,
        )

    def name(self, speaker: str) -> str | None:
        """What the speaker was called before."""
        return next((entry.name for entry in self.roster if entry.speaker == speaker), None)

    def without(self, name: str) -> Self:
        return self.model_copy(update={"roster": without_name(self.roster, name)})

    def offer(self) -> Undoable:
        receiver = called(self.receiver, self.roster)
        if self.kind == "merge":
            description = f"{called(self.sources[0], self.roster)} was merged into {receiver}"
        else:
            description = (
                f"The speech {stretch(self.turns[0].start, self.turns[-1].end)} was given to {receiver}"
            )
        return Undoable(id=self.id, kind=self.kind, description=description)


class EditState(Model):
    """What further corrections need to know of earlier ones, beside the record itself."""

    letters_used: int = 0
    """How many ids have been made up for new speakers."""
    undo: Reversal | None = None


class Undo:
    """A reversal that keeps up with the meeting: what a merged speaker says later is theirs to get back."""

    def __init__(self, reversal: Reversal, timeline: Timeline) -> None:
        self.before = reversal
        self._timeline = timeline
        # The engine's ids for the speaker who is merged away.
        self._aliases = timeline.aliases(reversal.sources[0]) if reversal.kind == "merge" else set()
        self._turns = Stretches(keep=KEPT_STRETCHES + 2 * len(reversal.turns))
        self._turns.advance(timeline.at)
        for turn in reversal.turns:
            self._turns.paint(turn.start, turn.end, voices_of(turn))

    def follow(self, start: float, end: float | None, voices: Voices) -> None:
        """Take in a label, or with `end` a revision, by the engine's own ids."""
        if not self._aliases:
            return
        source = self.before.sources[0]
        own = voices.renamed(lambda speaker: source if speaker in self._aliases else speaker)
        self._turns.advance(self._timeline.at)
        if end is None:
            self._turns.paint_from(start, own if source in own.speakers else SILENCE)
        else:
            self._turns.paint(start, end, own if source in own.speakers else SILENCE)

    def reversal(self) -> Reversal:
        """As of now, with the ids that will stand once it is applied."""
        timeline, sources = self._timeline, self.before.sources if self._aliases else ()
        self._turns.advance(timeline.at)
        turns = []
        for start, end, voices in self._turns.speech(timeline.since, timeline.at):
            speakers, remote = voices.renamed(
                lambda each: each if each in sources else timeline.resolve(each)
            )
            turns.append(Turn(start=start, end=end, speakers=speakers, remote=remote))
        return self.before.model_copy(update={"turns": tuple(turns) or self.before.turns})

    def forget(self, name: str) -> bool:
        """True if it had the name."""
        before, self.before = self.before, self.before.without(name)
        return before.roster != self.before.roster
