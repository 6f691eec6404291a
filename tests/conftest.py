"""Fixtures for every test. Those that need the corpus or a network skip without it."""

import os
import sys
from functools import partial
from pathlib import Path

import pytest

import talkstick
from talkstick.audio.files import read_all
from talkstick.models import adapter
from tests.support.daemon import Home
from tests.support.microphone import PipeWireMicrophone, VirtualMicrophone


def _given(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable]).resolve(strict=True)


@pytest.fixture(scope="session")
def corpus():
    """The folder with voices/, nonspeech/, rooms/, calls/ and real/."""
    return _given("TALKSTICK_CORPUS")


@pytest.fixture(scope="session")
def segmentation_model():
    return _given("TALKSTICK_TEST_SEGMENTATION_MODEL")


@pytest.fixture(scope="session")
def voice_model():
    return _given("TALKSTICK_TEST_VOICE_MODEL")


@pytest.fixture(scope="session")
def networks(tmp_path_factory, segmentation_model, voice_model):
    """A models folder with both networks."""
    folder = tmp_path_factory.mktemp("networks")
    (folder / "segmentation.onnx").symlink_to(segmentation_model)
    (folder / "voice.onnx").symlink_to(voice_model)
    return folder


@pytest.fixture(scope="session")
def demo_path():
    """The bundled synthetic conversation; its reference lies beside it as RTTM."""
    return Path(talkstick.__file__).parent / "demo" / "conversation.opus"


@pytest.fixture(scope="session")
def demo(demo_path):
    """Its samples."""
    return read_all(demo_path)


@pytest.fixture
def microphone():
    """Add its `env` to a process's environment: `home.env |= microphone.env`."""
    with VirtualMicrophone() as microphone:
        yield microphone


@pytest.fixture(params=["pulseaudio", "pipewire"])
def sound_server(request):
    """Makes a virtual microphone under each sound server in turn: `with sound_server(channels=4) as ...`."""
    if request.param == "pulseaudio":
        return VirtualMicrophone
    root = Path(sys.prefix, "pipewire")  # where `make test` unpacks it
    return partial(PipeWireMicrophone, root if root.exists() else _given("TALKSTICK_TEST_PIPEWIRE"))


@pytest.fixture
def desktop(sound_server, home):
    """A microphone and a loudspeaker under each sound server in turn, which `home` hears."""
    with sound_server() as microphone:
        microphone.behave_like_a_desktop()
        home.env |= microphone.env
        yield microphone


@pytest.fixture
def home():
    """Empty folders and a free endpoint: `home.run("status")`, `home.daemon("--input", path)`."""
    with Home() as home:
        yield home


@pytest.fixture(scope="session")
def built_in(tmp_path_factory):
    return adapter.load(tmp_path_factory.mktemp("no-models"), strict=True)


@pytest.fixture(scope="session", params=["built-in", "networks"])
def models(request, built_in):
    if request.param == "built-in":
        return built_in
    return adapter.load(request.getfixturevalue("networks"), strict=True)
