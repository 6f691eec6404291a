"""A private sound server with one microphone, which can be played into, unplugged, muted and frozen."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import wave
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import numpy as np

from talkstick.engine.interface import SAMPLE_RATE, Floats
from tests.support.daemon import wait_until

LOUDSPEAKER = "alsa_output.virtual_speaker"


class VirtualMicrophone:
    """A context manager: PulseAudio. A process that is given `env` has this as its default input.

    `positions` is the channel map, in PipeWire's words: FL,FR,AUX0.
    """

    script = Path(__file__).with_name("virtual-mic")
    source = "virtual_mic.monitor"

    def __init__(self, *, rate: int = 48_000, channels: int = 2, positions: str = "") -> None:
        # pytest's folders can be too long for a unix socket.
        self.folder = Path(tempfile.mkdtemp(prefix="mic."))
        self.env = {
            "VIRTUAL_MIC_DIR": str(self.folder),
            "VIRTUAL_MIC_RATE": str(rate),
            "VIRTUAL_MIC_CHANNELS": str(positions.count(",") + 1 if positions else channels),
            "VIRTUAL_MIC_MAP": positions and ",".join(map(self._position, positions.split(","))),
        }
        self._players: list[subprocess.Popen[bytes]] = []
        self._modules: dict[str, str] = {}

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        """Start the sound server, or bring it back after `stop`."""
        words = shlex.split(self._control("start"))
        self.env.update(word.partition("=")[::2] for word in words if word != "export")
        self.env.pop("XDG_RUNTIME_DIR", None)  # it is the daemon's too, and PipeWire's clients do without

    def stop(self) -> None:
        self.hush()
        self._control("stop")

    def play(self, sound: Path | Floats) -> subprocess.Popen[bytes]:
        """Start playing a WAV or FLAC file, or samples at 16 kHz; `.wait()` for the end.

        [frames] go to every channel, and [frames, channels] channel for channel.
        """
        unmixed = ["--no-remap"] if not isinstance(sound, Path) and sound.ndim == 2 else []
        return self._spawn(self.script, "play", self._file(sound), *unmixed)

    def play_call(self, sound: Path | Floats) -> subprocess.Popen[bytes]:
        """Start playing through the default output."""
        return self._spawn("paplay", "--latency-msec=100", self._file(sound))

    def play_room_and_call(self, room: Floats, far: Floats) -> subprocess.Popen[bytes]:
        """Into the microphone and through the default output. The two may start a second apart."""
        self.play_call(far)
        return self.play(room)

    def hush(self) -> None:
        """End whatever is playing."""
        for player in self._players:
            if player.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(player.pid, signal.SIGKILL)
            player.wait()

    def unplug(self) -> None:
        self._control("unplug")

    def plug(self) -> None:
        self._control("plug")
        self.pactl("set-default-source", self.source)

    def freeze(self) -> None:
        self._control("freeze")

    def thaw(self) -> None:
        self._control("thaw")

    def add_input(self, name: str, description: str) -> None:
        """Another microphone."""
        properties = f"source_properties=\"device.description='{description}'\""
        self._load(name, "module-remap-source", f"master={self.source}", f"source_name={name}", properties)

    def add_output(self, name: str) -> None:
        """Another loudspeaker, which becomes the default."""
        self._load(name, "module-null-sink", f"sink_name={name}", "norewinds=1", "rate=48000")
        self._make_default_output(name)

    def remove(self, name: str) -> None:
        """Unplug an input or output that was added."""
        self.pactl("unload-module", self._modules.pop(name))

    def behave_like_a_desktop(self) -> None:
        """From now on there is a loudspeaker, and ALSA follows the server's choice of input."""
        Path(self.env["ALSA_CONFIG_PATH"]).write_text(
            "pcm.!default { type pulse }\npcm.pulse { type pulse }\n"
        )
        self.pactl("set-default-source", self.source)
        self.add_output(LOUDSPEAKER)

    def recordings(self) -> list[str]:
        """A line for each program's stream that records, with its format."""
        lines = self.pactl("list", "short", "source-outputs").splitlines()
        return [line for line in lines if "module-remap-source" not in line]

    def pactl(self, *arguments: str) -> str:
        """Ask this microphone's server."""
        return self._run("pactl", *arguments)

    def _position(self, name: str) -> str:
        words = {"F": "front", "R": "rear", "S": "side"}, {"L": "left", "R": "right", "C": "center"}
        return f"{words[0][name[0]]}-{words[1][name[1]]}" if len(name) == 2 else name.lower()

    def _make_default_output(self, name: str) -> None:
        wait_until(lambda: name in self.pactl("list", "short", "sinks"))
        self.pactl("set-default-sink", name)
        wait_until(lambda: self.pactl("get-default-sink").strip() == name)

    def _load(self, name: str, *module: str) -> None:
        self._modules[name] = self.pactl("load-module", *module).strip()

    def _file(self, sound: Path | Floats) -> Path:
        return (
            sound if isinstance(sound, Path) else write_wav(self.folder / f"{len(self._players)}.wav", sound)
        )

    def _spawn(self, *command: str | Path) -> subprocess.Popen[bytes]:
        self._players.append(subprocess.Popen(command, env=os.environ | self.env, process_group=0))
        return self._players[-1]

    def _control(self, *arguments: str) -> str:
        return self._run(str(self.script), *arguments)

    def _run(self, *command: str) -> str:
        return subprocess.run(
            command, env=os.environ | self.env, stdout=subprocess.PIPE, text=True, check=True, timeout=60
        ).stdout


class PipeWireMicrophone(VirtualMicrophone):
    """The same under PipeWire, whose packages were unpacked into `root`."""

    script = Path(__file__).with_name("virtual-mic-pipewire")
    source = "virtual_mic"

    def __init__(self, root: Path, **options: Any) -> None:
        super().__init__(**options)
        self.env["VIRTUAL_MIC_ROOT"] = str(root)

    def play(self, sound: Path | Floats) -> subprocess.Popen[bytes]:
        return self._spawn(self.script, "play", self._file(sound))

    def play_room_and_call(self, room: Floats, far: Floats) -> subprocess.Popen[bytes]:
        """One player feeds both, so they keep in step to the sample."""
        return self._spawn(self.script, "call", self._file(np.column_stack([room, far])))

    def plug(self) -> None:
        self._control("plug")

    def add_input(self, name: str, description: str) -> None:
        properties = f"sink_properties=\"device.description='{description}'\""
        self._load(
            name, "module-null-sink", f"sink_name={name}", "media.class=Audio/Source/Virtual", properties
        )

    def behave_like_a_desktop(self) -> None:
        """It does from the start."""

    def _position(self, name: str) -> str:
        return name


def write_wav(path: Path, samples: Floats, rate: int = SAMPLE_RATE) -> Path:
    """Write [frames] or [frames, channels] as 16-bit WAV."""
    with wave.open(str(path), "wb") as file:
        file.setparams((1 if samples.ndim == 1 else samples.shape[1], 2, rate, 0, "NONE", ""))
        file.writeframes(np.round(samples * 32768).clip(-32768, 32767).astype("<i2").tobytes())
    return path
