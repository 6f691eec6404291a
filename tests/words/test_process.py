"""The supervision of the recogniser's process, with a stand-in child that fails on request."""

import sys
import threading
import time

import numpy as np
import psutil
import pytest

from talkstick.words import process
from talkstick.words.process import BEHIND, STOPPED, Supervised
from talkstick_protocol import MISSED
from tests.support.daemon import wait_until
from tests.words.stage import RATE, captions, diarizer, labels, quiet, say

# The real child around a recogniser that obeys the first sample.
CHILD = """
import os, sys, time
from talkstick.words import child, interface, recognisers
class Obedient:
    def recognise(self, samples, draft=()):
        print("a library's chatter", flush=True)
        if samples[0] == 1: os._exit(70)
        if samples[0] == 2: raise ValueError("secret words")
        if samples[0] == 3: time.sleep(200)
        return interface.Words("heard")
recognisers.load = lambda *_: Obedient()
child.main("", "", "")
"""
FINE, CRASH, RAISE, HANG = (np.full(10 * RATE, number, np.float32) for number in range(4))


@pytest.fixture
def start(monkeypatch, tmp_path):
    monkeypatch.setattr(process, "RESTART_SECONDS", (0.05, 5))
    started = []

    def start(stand_in=True):
        recognition = Supervised(tmp_path, "moonshine", None)
        if stand_in:
            recognition._command = [sys.executable, "-c", CHILD]
        started.append((recognition, threading.Thread(target=recognition.run)))
        started[-1][1].start()
        return recognition

    yield start
    for recognition, thread in started:
        recognition.close()
        thread.join()
        assert recognition._child.poll() is not None


def outcome(recognition, samples):
    result = recognition.submit(samples, ())
    wait_until(lambda: recognition.is_due(result, 1))
    words = recognition.outcome(result)
    return words and words.text


def test_after_a_crash_an_error_a_hang_or_a_kill_only_that_utterance_is_missed(start, monkeypatch, capfd):
    recognition = start()
    assert outcome(recognition, FINE) == "heard"
    child = psutil.Process(recognition._child.pid)
    assert child.nice() == min(19, psutil.Process().nice() + 5)
    child.terminate()  # as systemd does to all of a unit's processes, while the daemon ends its meeting
    assert outcome(recognition, FINE) == "heard"
    assert child.is_running()

    for sound in (CRASH, RAISE, HANG):
        with monkeypatch.context() as patch:
            patch.setattr(process, "ANSWER_SECONDS", 0.3 if sound is HANG else 30)
            assert outcome(recognition, sound) is None
        assert outcome(recognition, FINE) == "heard"
    recognition._child.kill()
    wait_until(lambda: recognition.problems == (STOPPED,))
    assert outcome(recognition, FINE) == "heard"
    assert recognition.problems == ()
    assert "secret" not in "".join(capfd.readouterr())


def test_while_it_hangs_labels_go_on_the_backlog_is_bounded_and_the_gaps_are_marked(start):
    recognition = start()
    stuck = recognition.submit(HANG, ())
    wait_until(stuck.running)
    sound = quiet(122)
    changes = [each for at in range(1, 120, 6) for each in ((at, "1"), (say(sound, at, range(1, 11)),))]
    live, events = diarizer(labels(*changes), recogniser=recognition), []
    for second in np.split(sound, 122):
        events += live.feed(second)
        assert recognition.backlog_seconds <= process.BACKLOG_SECONDS
    assert stuck.running()
    assert sum(event.type == "speaker.label" for event in events) == len(changes)
    assert recognition.problems == (BEHIND,)
    assert 10 < len(captions(events)) < 20
    events += live.finish()
    assert [(each.start, each.text, each.final) for each in captions(events)] == [
        (at, MISSED, True) for at in range(1, 120, 6)
    ]


def test_a_damaged_model_is_named_and_what_waits_for_it_is_given_up(start, tmp_path, monkeypatch):
    (tmp_path / "moonshine").mkdir()
    for name in ("encoder.onnx", "decoder.onnx", "tokenizer.json"):
        (tmp_path / "moonshine" / name).write_text("half")
    recognition = start(stand_in=False)
    (problem,) = wait_until(lambda: recognition.problems)
    assert "moonshine: is damaged" in problem
    assert not recognition.takes_interim()
    monkeypatch.setattr(process, "BACKLOG_SECONDS", 0.5)
    began = time.monotonic()
    assert outcome(recognition, FINE[:1600]) is None
    assert time.monotonic() - began >= 0.5
