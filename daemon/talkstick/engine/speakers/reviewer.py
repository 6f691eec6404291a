"""The slow half: decides from clean segments who exists, and teaches the tracker."""

from collections.abc import Iterator

import numpy as np

from talkstick.engine.hearing.recent import KEPT_TICKS
from talkstick.engine.hearing.segments import SURELY_A_VOICE, Segment
from talkstick.engine.interface import Floats
from talkstick.engine.speakers import splitting
from talkstick.engine.speakers.bank import NOBODY, Bank
from talkstick.engine.speakers.evidence import TICKS, VECTOR, VOICE, Evidence
from talkstick.engine.speakers.speakers import Speakers

MOST_SPEAKERS = 64  # Beyond this, whoever has said least, and nothing lately, is forgotten.

# Nats are log-likelihood ratios that two bodies of evidence are one person.
_STRAY_NATS = -3.2  # A segment that fits everyone worse has no owner, and teaches nobody.
_CHANGED_NATS = -2.0  # for the owner of the segment before, if the segmentation network heard a change
_MODEL_WEIGHT = 0.25  # of the tracker's models, in choosing a segment's owner

# The longer a meeting has run, the rarer a newcomer, and the more it takes to be one.
_NEW_NATS = -2.3
_NEW_NATS_PER_DOUBLING = -0.45  # of the speech heard, in units of _OPENING_TICKS
_OPENING_TICKS = 100
_NEW_TICKS = (5, 22)  # at the start of a meeting, and from _SETTLED_TICKS of speech on
_SETTLED_TICKS = 1700
_NEW_SEGMENTS = 10  # at most
_TOGETHER_NATS = -2.0
_FAMILIAR_NATS = 3.0  # A group that fits someone this well is not looked at more closely.

_MERGE_NATS = 3.0
_SPLIT_NATS = -0.3
# Over the number of turns: one person may sound different for a turn or two, though less so to the network.
_SPLIT_NATS_PER_TURN, _SPLIT_NATS_PER_TURN_WITH_VOICE = -4.5, -2.0
# A speaker who is older than the bank has been tried so often that a low bar would be passed by chance.
_MOST_TURNS_WHEN_OLD = 3
_TURN_GAP_TICKS = 100
_THOROUGH_EVERY = 4  # segments


class Reviewer:
    """`verdicts` [segments, speakers] are the nats of each segment in the bank against each speaker.

    `merges` collects (source, into) ids for the caller to take. `reshaped` says that who exists has changed.
    """

    def __init__(self, speakers: Speakers, max_speakers: int | None) -> None:
        self.bank = Bank()
        self.verdicts: Floats = np.zeros((0, 0), np.float32)
        self.merges: list[tuple[int, int]] = []
        self.reshaped = False
        self._speakers, self._same, self._limit = speakers, speakers.same_voice, max_speakers
        self._apart: set[frozenset[int]] = set()
        self._segments = self._ticks = 0

    def keep_apart(self, first: int, second: int) -> None:
        """These ids were heard at once, so they are two people."""
        self._apart.add(frozenset((first, second)))

    def review(self, segment: Segment) -> Iterator[None]:
        """Take in a segment. Yields between slices of the work, with the speakers taught."""
        bank, speakers = self.bank, self._speakers
        bank.add(segment)
        self._segments += 1
        self._ticks = min(self._ticks + len(segment.vectors), KEPT_TICKS)
        if bank.ids:
            newest = bank.evidence[-1:]
            scores = self._same(newest, speakers.totals) + self._hint(len(bank.owners) - 1)
            bank.owners[-1] = self._owners(newest, scores, bank.owners[-1:])[0]
        created = self._look_for_newcomer()
        speakers.observe(segment.vectors)
        self._teach()
        if bank.ids and (created or self._segments % _THOROUGH_EVERY == 0):
            for task in (self._reassign, self._merge, self._split, speakers.refresh):
                yield
                before = bank.owners.copy(), speakers.whitening
                if (
                    task()
                    or not np.array_equal(before[0], bank.owners)
                    or before[1] is not speakers.whitening
                ):
                    self._teach()

    def _teach(self) -> None:
        self._speakers.teach(self.bank.ids, self.bank.totals())
        self.verdicts = self._same(self.bank.evidence, self._speakers.totals)

    def _hint(self, row: int) -> np.ndarray:
        """What the segmentation network says of a segment's owner [K], given the one before."""
        bank = self.bank
        before = bank.owners[row - 1] if row and bank.changed[row] else NOBODY
        return np.asarray(_CHANGED_NATS * (np.arange(len(bank.ids)) == before))

    def _owners(self, evidence: Evidence, scores: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """Whose each segment is, from its `scores` in nats [N, K] and the tracker's models."""
        models = _MODEL_WEIGHT * self._speakers.trust * self._speakers.left_out(evidence, owners)
        return np.where(scores.max(axis=1) > _STRAY_NATS, (scores + models).argmax(axis=1), NOBODY)

    def _look_for_newcomer(self) -> bool:
        bank, totals = self.bank, self.bank.totals()
        best = _NEW_NATS + _NEW_NATS_PER_DOUBLING * np.log2(1 + self._ticks / _OPENING_TICKS)
        candidates = list(self._candidates())
        if not bank.ids or not candidates:
            return bool(candidates) and self._create(candidates[0])
        chosen = None
        groups = np.array([bank.evidence[rows].sum(axis=0) for rows in candidates])
        for rows, group, bound in zip(
            candidates, groups, self._same(groups, totals).max(axis=1), strict=True
        ):
            if bound > _FAMILIAR_NATS:
                continue
            members = bank.evidence[rows]
            rest = (
                totals - (np.arange(len(totals))[:, None] == bank.owners[rows]).astype(np.float32) @ members
            )
            if (rest[:, TICKS] < totals[:, TICKS] / 2).any():  # It is most of someone known.
                continue
            score = float((self._same(group[None], rest) + self._hint(rows[0])).max())
            if score < best and (len(rows) == 1 or self._holds_together(members, group, rest)):
                best, chosen = score, rows
        return chosen is not None and self._create(chosen)

    def _candidates(self) -> Iterator[np.ndarray]:
        """The last few segments, and the last with its like among the strays, if they are enough speech."""
        bank, last = self.bank, len(self.bank.owners) - 1
        groups = [np.arange(last - back, last + 1) for back in range(min(_NEW_SEGMENTS, last + 1))]
        strays = np.flatnonzero(bank.owners[:-1] == NOBODY)
        if bank.owners[-1] == NOBODY and len(strays):
            alike = self._same(bank.evidence[strays], bank.evidence[-1:])[:, 0] > 0
            groups.append(np.append(strays[alike], last))
        least = np.interp(self._ticks, (0, _SETTLED_TICKS), _NEW_TICKS)
        for rows in groups:
            if bank.sureness[rows].max() >= SURELY_A_VOICE and bank.evidence[rows, TICKS].sum() >= least:
                yield rows

    def _holds_together(self, members: Evidence, group: Evidence, others: Evidence) -> bool:
        """Two known people together also sound like nobody known, but then each is nearer their own."""
        scores = self._same(members, np.vstack((group, others)), np.zeros(len(members), np.int64))
        return bool((scores[:, 0] > np.maximum(scores[:, 1:].max(axis=1), _TOGETHER_NATS)).all())

    def _create(self, rows: np.ndarray) -> bool:
        """Make a speaker of these segments. At the user's limit, two who may be one person make room."""
        bank = self.bank
        if self._limit and len(bank.ids) >= self._limit and not self._merge(above=_SPLIT_NATS):
            return False
        if len(bank.ids) >= MOST_SPEAKERS:
            present = np.isin(np.arange(len(bank.ids)), bank.owners)
            leaving = int(np.lexsort((bank.summaries[:, TICKS], present))[0])
            self._apart = {pair for pair in self._apart if bank.ids[leaving] not in pair}
            bank.remove(leaving)
        bank.create(rows)
        self.reshaped = True
        return True

    def _reassign(self) -> None:
        """Give each segment to whoever it now fits best."""
        bank = self.bank
        owners = self._owners(
            bank.evidence, self._same(bank.evidence, self._speakers.totals, bank.owners), bank.owners
        )
        # Only a merge ends a speaker.
        while len(emptied := np.setdiff1d(np.flatnonzero(bank.summaries[:, TICKS] == 0), owners)):
            owners = np.where(np.isin(bank.owners, emptied), bank.owners, owners)
        bank.owners = owners

    def _merge(self, above: float = _MERGE_NATS) -> bool:
        """Join the two speakers who are most alike, if they are alike enough and were never heard at once."""
        ids, totals = self.bank.ids, self.bank.totals()
        scores = self._same(totals, totals)
        for pair in sorted(np.argwhere(np.triu(scores > above, 1)).tolist(), key=lambda pair: -scores[*pair]):
            source, into = sorted(pair, key=lambda speaker: (totals[speaker, TICKS], -speaker))
            old, new = ids[source], ids[into]
            if frozenset((old, new)) not in self._apart:
                self._apart = {frozenset(new if each == old else each for each in two) for two in self._apart}
                self.merges.append((old, new))
                self.bank.remove(source, into)
                self.reshaped = True
                return True
        return False

    def _split(self) -> None:
        """Try whether the latest speaker is two people."""
        bank, speaker = self.bank, self.bank.owners[-1]
        rows = np.flatnonzero(bank.owners == speaker)
        if speaker == NOBODY or len(rows) < 2 * splitting.LEAST_SEGMENTS:
            return
        members, spans = bank.evidence[rows], bank.spans[rows]
        cores = splitting.halves(members[:, VECTOR] @ self._speakers.whitening, members[:, TICKS], spans)
        if cores is None:
            return
        halves = cores.astype(np.float32) @ members
        score = float(self._same(halves[:1], halves[1:])[0, 0])
        turns = min(1 + int((np.diff(spans[core, 0]) > _TURN_GAP_TICKS).sum()) for core in cores)
        with_voice = halves[:, VOICE].any()
        if bank.summaries[speaker, TICKS] and not with_voice:
            turns = min(turns, _MOST_TURNS_WHEN_OLD)
        per_turn = _SPLIT_NATS_PER_TURN_WITH_VOICE if with_voice else _SPLIT_NATS_PER_TURN
        if score > _SPLIT_NATS + per_turn / turns:
            return
        # Whoever was here first keeps the id.
        if bank.summaries[speaker, TICKS]:
            leaving = int(self._same(halves, bank.summaries[speaker, None]).argmin())
        else:
            leaving = int(cores[:, : splitting.LEAST_SEGMENTS + 1].sum(axis=1).argmin())
        others = self._speakers.totals.copy()
        others[speaker] = halves[1 - leaving]
        scores = self._same(halves[leaving, None], others)[0]
        if scores.max() > _MERGE_NATS:
            bank.owners[rows[cores[leaving]]] = scores.argmax()
        elif scores.max() < _SPLIT_NATS and self._create(rows[cores[leaving]]):
            bank.owners[rows[~cores.any(axis=0)]] = NOBODY
            bank.summaries[bank.owners[rows[cores[1 - leaving]][0]]] = 0  # It may hold both people too.
