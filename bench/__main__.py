"""`python -m bench PART`: the one way into every benchmark."""

import signal
import sys
from importlib import import_module

from talkstick import logs
from talkstick.cli.common import printable
from talkstick.errors import TalkstickError

# The parts that have options of their own, and the module whose Typer `app` runs each.
PARTS = {
    "service": "bench.service.command",
    "meetings": "bench.records.meetings",
    "recordings": "bench.speed.recordings",
    "overheads": "bench.speed.overheads",
    "quantisers": "bench.speed.quantisers",
    "streams": "bench.speed.streams",
    "display": "bench.clients.display",
    "screenshot": "bench.clients.screenshot",
    "bridge": "bench.clients.bridge",
    "direction": "bench.microphones.direction",
    "microphone-rules": "bench.microphones.rules",
    "words": "bench.words.command",
    "peer": "bench.peer.command",
}


def main(arguments: list[str]) -> None:
    logs.configure()
    # SIGTERM unwinds like Ctrl-C, so that the daemons and microphones of a part are stopped.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if arguments and arguments[0] in PARTS:
            part, *options = arguments
            import_module(PARTS[part]).app(options, prog_name=f"python -m bench {part}")
        else:
            app = import_module("bench.corpus_parts").app
            app.registered_commands[0].epilog = f"More parts, each with its own --help: {', '.join(PARTS)}."
            app(arguments, prog_name="python -m bench")
    except TalkstickError as error:
        print(f"bench: {printable(str(error))}", file=sys.stderr)
        sys.exit(error.exit_code)


if __name__ == "__main__":
    main(sys.argv[1:])
