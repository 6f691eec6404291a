"""`run --captions`, with the real recogniser."""

import re
import signal

import psutil

from talkstick_protocol import MISSED, ControlClient, commands
from tests.support.daemon import Listener, wait_until
from tests.support.microphone import write_wav

RATE = 16_000


def recogniser_of(daemon, start):
    """The process of its `start`th start, once that is ready."""
    pids = wait_until(lambda: re.findall(r"recogniser is ready.*pid=(\d+)", daemon.log)[start - 1 :])
    return psutil.Process(int(pids[0]))


def test_words_are_published_but_not_in_an_enrolment_or_a_pause_and_never_stored_or_logged(
    home, microphone, with_moonshine, demo
):
    home.env |= microphone.env | {"TALKSTICK_ARCHIVE_DAYS": "7", "TALKSTICK_LOG_LEVEL": "debug"}
    control = ControlClient(home.control_socket)
    with Listener(home.endpoint) as listener:
        daemon = home.daemon("--captions", "--models", with_moonshine)
        first = recogniser_of(daemon, 1)
        assert listener.wait_for("state")["captions"]

        def play(start, end):
            return microphone.play(demo[round(start * RATE) : round(end * RATE)])

        def said():
            listener.read(0.1)
            return " ".join(event["text"] for event in listener.of("caption") if event["final"])

        # Frozen, it holds up no label. Killed, it leaves a marked gap and comes back.
        first.send_signal(signal.SIGSTOP)
        play(48.3, 50)
        wait_until(lambda: listener.wait_for("speaker.label")["speakers"])
        listener.wait_for("speaker.label", speakers=[])
        listener.read(1)
        first.kill()
        second = recogniser_of(daemon, 2)
        wait_until(said)

        play(0.5, 7.8).wait()
        wait_until(lambda: "opening" in said())
        assert "new library" in said()

        play(7.6, 11.5)  # "The builders finished the roof"
        control.do(commands.AnnounceSample(name="John", seconds=5))
        control.do(commands.Pause())
        play(20.8, 24).wait()  # "I would be careful about that"
        control.do(commands.Resume())
        listener.read(2)
        play(41.5, 45.5).wait()
        wait_until(lambda: "Saturday" in said())
        assert daemon.stop() == 0
        listener.wait_for("meeting.end")

    ever_shown = " ".join(event["text"] for event in listener.of("caption"))
    assert not re.search("builders|roof|careful", ever_shown, re.IGNORECASE)
    # The child was killed over either an interim caption or the final one.
    assert MISSED in ever_shown or "afternoon" in ever_shown
    assert not re.search("library|Saturday", daemon.log)
    stored = [path for path in (home.folder / "state").rglob("*") if path.is_file()]
    assert stored
    assert not any(b"Saturday" in path.read_bytes() for path in stored)
    wait_until(lambda: not second.is_running() or second.status() == psutil.STATUS_ZOMBIE)


def test_without_the_recogniser_the_daemon_says_how_to_fetch_it_and_goes_on(home, demo):
    with Listener(home.endpoint) as listener:
        daemon = home.daemon("--captions", "--input", write_wav(home.folder / "talk.wav", demo[: 4 * RATE]))
        state = listener.wait_for("state")
        listener.wait_for("speaker.label")
    assert not state["captions"]
    assert "`talkstick models fetch --captions`" in state["problems"][0]
    assert "`talkstick models fetch --captions`" in daemon.log
