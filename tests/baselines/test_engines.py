"""Both published systems from samples to decisions, with models trained on the demo's voices."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from talkstick.baselines.kwon import KwonEngine
from talkstick.baselines.tno import TnoEngine
from talkstick.engine.interface import LABEL_REACH_SECONDS, SAMPLE_RATE, UNKNOWN, Change, Label, Revise
from talkstick.errors import FileError
from talkstick.training import baselines
from talkstick.training.baselines import train_kwon, train_tno


@pytest.fixture(scope="module")
def turns(demo_path):
    rows = [line.split() for line in demo_path.with_suffix(".rttm").read_text().splitlines()]
    return [
        (round(100 * float(row[3])), round(100 * (float(row[3]) + float(row[4]))), row[7]) for row in rows
    ]


@pytest.fixture(scope="module")
def voices(demo, turns):
    return [
        (None, np.concatenate([demo[160 * start : 160 * end] for start, end, who in turns if who == person]))
        for person in sorted({who for _, _, who in turns})
    ]


@pytest.fixture(scope="module")
def kwon(voices):
    references = train_kwon(voices, seed=0)
    return lambda max_speakers=None: KwonEngine(references, max_speakers)


@pytest.fixture(scope="module")
def tno(voices):
    models = train_tno(voices, [], seed=0, count=25)
    return lambda max_speakers=None: TnoEngine(*models, max_speakers)


@pytest.fixture(params=["kwon", "tno"])
def method(request):
    return request.getfixturevalue(request.param)


def run(engine, *blocks):
    """A number stands for that many samples skipped."""
    decisions = []
    for block in blocks:
        decisions += engine.skip(block) if isinstance(block, int) else engine.feed(block)
    return decisions + engine.finish()


def timeline(decisions, frames):
    said = np.full(frames, "", object)
    for decision in decisions:
        if isinstance(decision, Label | Revise):
            end = round(100 * decision.end) if isinstance(decision, Revise) else None
            said[round(100 * decision.start) : end] = "".join(decision.speakers)
    return said


def assert_turns_told_apart(said, turns):
    ids = {}
    for start, end, who in turns:
        heard = list(said[start:end])
        assert heard.count("") < 0.15 * len(heard)
        assert ids.setdefault(who, max(heard, key=heard.count)) == max(heard, key=heard.count)
    assert sorted(ids.values()) == ["1", "2", "3"]


def test_kwon_gives_each_voice_its_label_back(kwon, demo, turns):
    decisions = run(kwon(), demo)
    said = timeline(decisions, len(demo) // 160)
    assert_turns_told_apart(said, turns)
    assert UNKNOWN not in said
    assert set(said[:80]) == {""}
    assert any(isinstance(decision, Change) for decision in decisions)


def test_tno_gives_each_voice_its_label_back(tno, demo, turns):
    # The published penalty keeps voices apart only once each has spoken for a minute or two.
    engine = tno(max_speakers=3)
    assert engine.feed(np.tile(demo, 6)) == []
    decisions = engine.finish()
    assert_turns_told_apart(timeline(decisions, len(demo) // 160), turns)
    changes = [decision.start for decision in decisions if isinstance(decision, Change)]
    for (_, end, _), (start, _, _) in pairwise(turns):
        assert any(end / 100 - 0.6 < change < start / 100 + 0.6 for change in changes)


def test_block_size_changes_nothing(method, demo):
    cuts = np.sort(np.random.default_rng(0).integers(len(demo), size=700))
    whole = run(method(), demo)
    assert whole
    assert run(method(), demo[:0], *np.split(demo, cuts)) == whole


def test_kwon_does_not_look_ahead(kwon, demo):
    early = kwon().feed(demo[: 31 * SAMPLE_RATE])
    assert early
    assert early == [decision for decision in run(kwon(), demo) if decision.at <= 31]


@pytest.mark.parametrize("seed", range(4))
def test_decisions_keep_the_contract_whatever_comes(method, demo, seed):
    rng = np.random.default_rng(seed)
    blocks = []
    for _ in range(40):
        length = int(rng.integers(3 * SAMPLE_RATE))
        speech = demo[rng.integers(len(demo)) :][:length]
        blocks.append([speech, speech, speech * 0.05 + 0.2, speech * 0, length][rng.integers(5)])
    decisions = run(method(2), *blocks)
    seconds = sum(block if isinstance(block, int) else len(block) for block in blocks) / SAMPLE_RATE
    times = [decision.at for decision in decisions]
    assert times == sorted(times)
    assert 0 < times[-1] <= seconds
    for decision in decisions:
        assert 0 <= decision.start <= decision.at
        if isinstance(decision, Label):
            assert decision.at - decision.start <= LABEL_REACH_SECONDS
            assert 0 <= decision.confidence <= 1
        if isinstance(decision, Revise):
            assert decision.start < decision.end <= decision.at
    assert {"1"} <= set(timeline(decisions, int(seconds * 100))) <= {"", "1", "2"}


def test_a_gap_of_a_year_only_moves_the_clock(method, demo):
    year = 365 * 86_400

    def shape(gap):
        """Times after the gap count from its end."""
        decisions = run(method(), demo[:190_123], gap * SAMPLE_RATE, demo[190_123:])
        return [
            replace(
                decision,
                **{
                    field: round(value - gap * (value > 14), 2)
                    for field in ("at", "start", "end")
                    if (value := getattr(decision, field, None))
                },
            )
            for decision in decisions
        ]

    assert shape(year) == shape(5) != []


@pytest.mark.parametrize("samples", [0, 100, 5 * SAMPLE_RATE])
def test_silence_has_no_speaker(method, samples):
    assert run(method(), np.zeros(samples, np.float32)) == []


def test_the_reference_set_is_eight_women_and_eight_men_who_speak_longest(voices, monkeypatch):
    monkeypatch.setattr(baselines, "_speech_cepstra", lambda samples, limit: np.resize(samples[:1], limit))
    monkeypatch.setattr(baselines, "fit_gmm", lambda frames, mixtures, seed: int(frames[0]))
    kinds = [("F", 60)] * 12 + [("M", 60)] * 6 + [("M", 20)] * 5 + [("F", 10), (None, 90)] * 3
    people = [(sex, np.broadcast_to(n, seconds * SAMPLE_RATE)) for n, (sex, seconds) in enumerate(kinds)]
    chosen = train_kwon(people, seed=1)
    assert [kinds[n] for n in chosen] == [("F", 60)] * 8 + [("M", 60)] * 6 + [("M", 20)] * 2
    assert chosen == train_kwon(people, seed=1) != train_kwon(people, seed=2)


def test_training_without_speech_is_refused():
    silent = [(None, np.zeros(length, np.float32)) for length in (0, 100, 2 * SAMPLE_RATE)]
    with pytest.raises(FileError, match="at least 2 recordings"):
        train_kwon(silent, seed=0)
    with pytest.raises(FileError, match="next to none"):
        train_tno(silent[:2], [], seed=0)
