"""The recogniser's process: `python -m talkstick.words.child MODELS NAME LANGUAGE`.

It answers once with None or with why it cannot work, and then gives words for sound until its input ends.
"""

import os
import pickle
import signal
import sys
from contextlib import suppress
from pathlib import Path

from talkstick.errors import TalkstickError

NICENESS = 5  # Well below the daemon, and not starved by a video call on the same PC.


def main(models: str, name: str, language: str) -> None:
    # Ctrl-C and systemd signal the daemon's children too, but the daemon still needs its last words.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    # These come before the imports, since a thread takes the priority that the process has when it starts.
    with suppress(OSError):
        os.nice(NICENESS)
    with suppress(OSError):  # When memory runs out, the kernel is to take this process and not the daemon.
        Path("/proc/self/oom_score_adj").write_text("1000")
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # so that a library's print cannot garble an answer

    def answer(value: object) -> None:
        pickle.dump(value, answers)
        answers.flush()

    from talkstick.words import recognisers

    try:
        recogniser = recognisers.load(Path(models), name, language)
    except TalkstickError as error:
        answer(str(error))
        return
    answer(None)
    with suppress(EOFError):
        while True:
            answer(recogniser.recognise(*pickle.load(sys.stdin.buffer)))


if __name__ == "__main__":
    main(*sys.argv[1:])
