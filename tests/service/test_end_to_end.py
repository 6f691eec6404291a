"""Speech into the virtual microphone, through PortAudio and the daemon, to a plain SUB socket."""

import csv
import json
from collections import Counter

import numpy as np
import pytest

from talkstick.audio.files import read_all
from talkstick_protocol import ControlClient, Timeline, from_json
from tests.support.daemon import Listener

RATE = 16_000


def hear(microphone, listener, sound):
    player = microphone.play(sound)
    while player.poll() is None:
        listener.read(0.2)
    listener.read(0.5)


def main_speaker(events, start, end):
    """Who was labelled for most of this stretch, live and with no later correction."""
    seconds = Counter()
    for turn in Timeline.of((from_json(json.dumps(event)) for event in events), delay=2).turns():
        seconds[turn.speakers[0]] += max(0, min(end, turn.end) - max(start, turn.start))
    assert seconds.total() > 0.5, f"nobody is labelled from {start} to {end} s"
    return seconds.most_common(1)[0][0]


def assert_there_and_back(listener, second, third, end):
    """The turns begin at 0, `second` and `third` on the meeting's clock. Returns the two labels."""
    turns = ((0, second), (second, third), (third, end))
    first, other, back = (main_speaker(listener.events, *turn) for turn in turns)
    assert first == back != other
    changes = np.array([event["start"] for event in listener.of("speaker.change")])
    assert np.abs(changes - second).min() < 1.5
    assert np.abs(changes - third).min() < 1.5
    assert {entry["speaker"] for entry in listener.wait_for("state")["roster"]} == {first, other}
    return first, other


def test_a_meeting_from_its_first_word_to_its_record(home, microphone, listener, demo):
    home.env |= microphone.env
    daemon = home.daemon("--room", "Orchard")
    state = listener.wait_for("state", audio="ok")
    assert (state["meeting"], state["at"]) == (None, 0)

    hear(microphone, listener, demo[: round(20.7 * RATE)])
    first, other = assert_there_and_back(listener, 7.1, 14.1, 19.6)

    # The labels outlive an unplugged microphone.
    microphone.unplug()
    listener.wait_for("state", audio="missing")
    microphone.plug()
    since = listener.wait_for("state", audio="ok")["at"]
    hear(microphone, listener, demo[round(27.4 * RATE) : round(31.4 * RATE)])
    assert main_speaker(listener.events, since, np.inf) == other

    # A display that starts now gets all that it has missed.
    name = '=Zoë "<b>"'
    assert home.run("meeting", "name", other, name).returncode == 0
    listener.wait_for("speaker.name", speaker=other, name=name)
    with Listener(home.endpoint) as late:
        assert late.wait_for("history")["turns"][0]["start"] < 2
        assert [entry["name"] for entry in late.of("state")[0]["roster"]] == [None, name]

    assert home.run("meeting", "end").returncode == 0
    end = listener.wait_for("meeting.end", reason="command")
    assert [entry["speaker"] for entry in end["roster"]] == [first, other]
    assert listener.wait_for("state")["meeting"] is None
    assert home.run("meeting", "export", home.folder / "record.CSV").returncode == 0
    with (home.folder / "record.CSV").open(encoding="utf-8-sig") as record:
        assert {row["name"] for row in csv.DictReader(record)} == {f"Speaker {first}", f"'{name}"}

    for topic in {event["type"] for event in listener.events}:
        assert set(np.diff([event["seq"] for event in listener.of(topic)])) <= {1}
    assert all(0 <= round(label["at"] - label["start"], 3) <= 2 for label in listener.of("speaker.label"))
    assert {(event["v"], event["room"]) for event in listener.events} == {(1, "Orchard")}

    # Nothing of it has reached the disk, and the log has a few lines of text.
    assert ControlClient(home.control_socket).export().meeting == end["meeting"]
    assert daemon.stop() == 0
    files = (path for path in home.folder.rglob("*") if path.is_file() and path.stat().st_size)
    runtime = home.control_socket.parent
    (note,) = runtime.glob("rooms-*/*.json")  # It tells `people forget` where this room's records are.
    assert "Zo" not in note.read_text()
    written = {path.name for path in files if path.parent != runtime / "records" and path != note}
    assert written == {"log", "record.CSV"}
    assert len(daemon.log) < 4000
    assert "Zoë" not in daemon.log


@pytest.fixture
def real_voices(corpus):
    """A woman and a man whom the built-in models were not trained on."""
    with (corpus / "voices/index.tsv").open() as index:
        held_out = list(csv.DictReader(index, delimiter="\t"))[::8]
    files = (next(row["file"] for row in held_out if row["sex"].upper()[0] == sex) for sex in "FM")
    return [read_all(corpus / "voices" / file, max_seconds=12) for file in files]


def test_real_voices_are_told_apart_and_recognised_again(real_voices, home, microphone, listener):
    woman, man = real_voices
    home.env |= microphone.env
    home.daemon()
    listener.wait_for("state", audio="ok")
    hear(microphone, listener, np.concatenate([woman[: 7 * RATE], man[: 7 * RATE], woman[7 * RATE :]]))
    assert_there_and_back(listener, 6.7, 13.7, 18.7)
