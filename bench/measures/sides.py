"""Whether speech in a call is put on the side that it came from."""

from dataclasses import dataclass

from bench.corpus import REMOTE_PREFIX
from bench.measures.accuracy import Tally, share
from bench.measures.timelines import Output, Reference, fold, hypothesis


@dataclass(frozen=True)
class Sides(Tally):
    """Seconds in which only one side speaks, and those of them in which a speaker of the other is shown."""

    one_sided: float = 0.0
    wrong: float = 0.0

    @property
    def rate(self) -> float:
        return share(self.wrong, self.one_sided)


def wrong_side(output: Output, reference: Reference) -> Sides:
    """On the final timeline. The roster says which side an id is on, and the reference's names a person."""
    ids = [entry.speaker for entry in fold(output, reference.seconds).roster() if entry.remote]
    people = [name for name in reference.annotation.labels() if name.startswith(REMOTE_PREFIX)]
    heard, total = hypothesis(output, reference.seconds), Sides()
    for in_room in True, False:
        own, other = (
            reference.annotation.subset(people, invert=side).get_timeline().support()
            for side in (in_room, not in_room)
        )
        alone = own.extrude(other).crop(reference.uem)
        shown = heard.subset(ids, invert=not in_room).get_timeline().support()
        total += Sides(alone.duration(), shown.crop(alone).duration())
    return total
