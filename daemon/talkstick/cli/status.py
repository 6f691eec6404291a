"""`talkstick status`."""

import typer

from talkstick.audio.channels import in_words
from talkstick.cli.common import ConfigOption, JsonOption, clock, control_client, print_table
from talkstick.errors import DeviceError, ModelError
from talkstick_protocol import FarEnd, RosterEntry, State, to_json

# Someone has pressed the mute button, which is no reason to wake anyone.
MUTED_EXIT_CODE = 7


def status(as_json: JsonOption = False, config: ConfigOption = None) -> None:
    """Show how the daemon is doing. Exit code: 0 well, 4 deaf, 5 not running, 6 bad file, 7 muted."""
    state = control_client(config).status()
    if as_json:
        typer.echo(to_json(state).encode())
    else:
        print_table(None, _rows(state))
    if state.audio not in ("ok", "silent", "paused"):
        raise typer.Exit(DeviceError.exit_code)
    if state.problems:
        raise typer.Exit(ModelError.exit_code)
    if state.audio == "silent":
        raise typer.Exit(MUTED_EXIT_CODE)


def _rows(state: State) -> list[tuple[str, object]]:
    return [
        ("Room", state.room),
        ("Audio", f"{state.audio}. {state.audio_problem}" if state.audio_problem else state.audio),
        ("Device", state.device or "-"),
        ("Level", "-" if state.level_db is None else f"{state.level_db:.0f} dBFS"),
        (
            "Channels",
            ", ".join(f"{each.channel}: {in_words(each.level_db)}" for each in state.channels) or "-",
        ),
        ("Place", "in use" if state.place_in_use else "not in use"),
        ("Far end", _far_end(state.far_end)),
        ("Captions", "on: words are being written down" if state.captions else "off"),
        ("Method", state.method),
        ("Models", ", ".join(state.models)),
        *(("Problem", problem) for problem in state.problems),
        ("Lag", f"{state.lag_seconds:.2f} s"),
        ("Dropped", f"{state.dropped_seconds:.2f} s"),
        ("Subscribers", state.subscribers),
        ("Meeting", clock(state.at) if state.meeting else "none"),
        *((f"Speaker {each.speaker}", _speaker(each)) for each in state.roster),
    ]


def _far_end(far: FarEnd | None) -> str:
    if far is None:
        return "off"
    if far.audio not in ("ok", "silent"):
        return f"{far.source}: {far.audio}. {far.audio_problem or ''}"
    return f"{far.source}: {far.device}, {in_words(far.level_db)}"


def _speaker(entry: RosterEntry) -> str:
    where = "(remote)" if entry.remote else f"(channel {entry.channel})" if entry.channel else None
    direction = None if entry.azimuth is None else f"at {entry.azimuth:.0f}°"
    return "  ".join(filter(None, (clock(entry.seconds), entry.name, where, direction)))
