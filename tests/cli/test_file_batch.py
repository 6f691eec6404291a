"""`talkstick file` with several recordings."""

import json
import os
import signal
import subprocess
from pathlib import Path

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talkstick.cli.file import batch
from tests.support.daemon import wait_until
from tests.support.microphone import write_wav


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ("a/one.wav b/two.x.mp3", "one two.x"),
        ("mon/call.wav tue/call.mp3 mon/other.wav", "mon_call tue_call other"),
        ("call.wav call.mp3", "call.wav call.mp3"),
        ("call.wav old/Call.wav", "call old_Call"),
        ("a/x.wav b/x.wav a_x.wav", "a_x_2 b_x a_x"),
    ],
)
def test_recordings_of_one_name_are_told_apart(paths, names):
    assert batch.names([Path(each) for each in paths.split()]) == names.split()


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.sets(st.lists(st.sampled_from(["a", "A", "a_a", "a.b", "a_2"]), min_size=1, max_size=3).map("/".join))
)
def test_no_two_recordings_share_a_name(paths):
    assert len({name.lower() for name in batch.names([Path(each) for each in paths])}) == len(paths)


def test_a_folder_is_done_whole_and_a_bad_file_is_named(talkstick, home, demo):
    for name in ("in/mon", "in/tue", "in/.trash"):
        (home.folder / name).mkdir(parents=True)
    write_wav(home.folder / "in/mon/call.wav", demo[: 6 * 16_000])
    cut = write_wav(home.folder / "in/tue/call.WAV", demo[: 5 * 16_000])
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 4 // 5])
    for name in ("broken.mp3", "notes.txt", "._call.wav", ".trash/old.wav"):
        (home.folder / "in" / name).write_text("no sound")

    outputs = ("--rttm", "out/rttm", "--json", "out", "--events", "out")
    result = talkstick("file", "in", "in/mon/call.wav", "absent.wav", *outputs, "--jobs", 2)
    complaints = sorted(line for line in result.stderr.splitlines() if line.startswith("talkstick: "))
    assert result.returncode == 3
    assert [line.split(": ")[1] for line in complaints] == [
        "2 of 4 recordings failed.",
        "absent.wav",
        "in/broken.mp3",
    ]
    assert "in/tue/call.WAV" in result.stderr  # the warning that it is cut off
    assert [line.split()[1] for line in result.stdout.splitlines()] == ["Name", "mon_call", "tue_call"]
    out = home.folder / "out"
    assert sorted(str(each.relative_to(out)) for each in out.rglob("*") if each.is_file()) == [
        *("mon_call.json", "mon_call.jsonl", "rttm/mon_call.rttm", "rttm/tue_call.rttm"),
        *("tue_call.json", "tue_call.jsonl"),
    ]
    assert json.loads((out / "tue_call.json").read_text())["seconds"] == pytest.approx(4, abs=0.01)

    assert talkstick("file", "in/mon/call.wav", "--rttm", "alone/").returncode == 0
    alone = (home.folder / "alone/call.rttm").read_text()
    assert (out / "rttm/mon_call.rttm").read_text() == alone.replace(" call ", " mon_call ") != ""


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ("--rttm a.wav b.wav c.wav", 2, "a.wav: with several recordings, each OUT is a folder"),
        ("a.wav b.wav --rttm -", 2, "each OUT is a folder"),
        ("a.wav - --rttm out", 2, "Standard input"),
        ("a.wav b.wav --far-end c.wav", 2, "channel:N"),
        ("a.wav b.wav --rttm a.wav/out", 3, "a.wav/out: cannot be made"),
        ("empty --rttm out", 3, "empty: holds no recording"),
        ("a.wav --speakers 0", 2, "--speakers"),
        ("a.wav --speakers 3 --max-speakers 2", 2, "more than --max-speakers"),
        ("a.wav --transcript out.pdf", 2, "--transcript-format"),
        ("a.wav --transcript out", 6, "Run `talkstick models fetch --captions`"),
        ("a.wav b.wav --transcript out", 6, "Run `talkstick models fetch --captions`"),
        ("a.wav b.wav --geometry round --rttm out", 2, "--geometry"),
        ("a.wav --language de", 2, "only with --transcript"),
    ],
)
def test_a_mistake_is_refused_before_any_work(talkstick, home, arguments, code, cause):
    (home.folder / "a.wav").write_bytes(b"\0")
    (home.folder / "empty").mkdir()
    result = talkstick("file", *arguments.split())
    assert (result.returncode, result.stderr.count("\n"), cause in result.stderr) == (code, 1, True)
    assert not (home.folder / "out").exists()


def test_a_killed_worker_costs_one_recording_and_a_stop_leaves_nothing(home, demo):
    """The recordings are pipes that never end, so the worker is sure to be in the middle of one."""
    sound, out = write_wav(home.folder / "sound.wav", 0 * demo[:30_000]).read_bytes(), home.folder / "out"
    pipes = [home.folder / name for name in ("a.wav", "b.wav")]
    for pipe in pipes:
        os.mkfifo(pipe)

    def worker():
        (found,) = (
            each for each in psutil.Process(process.pid).children() if "spawn_main" in str(each.cmdline())
        )
        return found

    with home.spawn("file", *pipes, "--rttm", out, "--jobs", 1, stderr=subprocess.PIPE, text=True) as process:
        with pipes[0].open("wb"):
            worker().kill()
        assert "a.wav: its process ended early (Killed)" in process.stderr.readline()
        with pipes[1].open("wb", buffering=0) as pipe:
            wait_until(lambda: pipe.write(sound * 10) and any(out.iterdir()), 120)
            second = worker()
            process.send_signal(signal.SIGINT)
            try:
                while True:
                    pipe.write(sound)
            except BrokenPipeError:
                assert (process.wait(60), process.stderr.read()) == (130, "")
    assert not second.is_running()
    assert list(out.iterdir()) == []
