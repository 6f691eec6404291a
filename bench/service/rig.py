"""The real daemon, in a process of its own, on a virtual microphone."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psutil

from bench.figures import Figure
from bench.service import targets
from bench.service.memory import peak_mb
from bench.systems import System
from talkstick.errors import TalkstickError
from talkstick_protocol import ControlClient
from tests.support.daemon import Home, wait_until
from tests.support.microphone import VirtualMicrophone


@dataclass(frozen=True)
class Rig:
    system: System
    microphone: VirtualMicrophone
    endpoint: str
    control: ControlClient
    process: psutil.Process

    def peak_memory(self) -> Figure:
        return Figure(
            "Peak memory, MB", peak_mb(self.process.pid), targets.PEAK_MB[self.system.configuration]
        )


@contextmanager
def listening(system: System) -> Iterator[Rig]:
    """From the moment when sound reaches the engine."""
    with VirtualMicrophone() as microphone, Home() as home:
        home.env |= microphone.env
        daemon = home.daemon("--models", system.folder)
        control = ControlClient(home.control_socket)
        wait_until(lambda: control.status().audio in ("ok", "silent"))
        yield Rig(system, microphone, home.endpoint, control, psutil.Process(daemon.process.pid))
        if code := daemon.stop():
            raise TalkstickError(f"The daemon ended with {code}: {daemon.log[-500:]}")
