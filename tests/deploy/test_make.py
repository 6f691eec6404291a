"""`make run`, `make demo` and `make test` set a fresh machine up."""

import pytest


@pytest.mark.parametrize("hub", [[], ["no-hub"]])
def test_run_sets_up_fetches_and_starts_with_or_without_the_hub(machine, hub):
    machine.given(*hub)
    said = machine.make("run", "ARGS=--device Jabra")

    assert "installing Debian packages: libportaudio2 libasound2-plugins pulseaudio-utils\n" in said
    assert said.count("the hub cannot") == len(hub)
    assert machine.called("make-venv", "talkstick") == [
        "make-venv .venv --editable .",
        "talkstick models fetch",
        "talkstick run --device Jabra",
    ]


def test_a_second_run_installs_nothing(machine):
    machine.make("run")
    assert machine.make("run") == ""
    assert not machine.called("make-venv", "apt-get", "sudo")


def test_a_failed_set_up_is_tried_again(machine):
    machine.given("no-index")
    machine.make("run", succeeds=False)
    (machine.folder / "facts/no-index").unlink()
    machine.make("run")
    assert machine.called("make-venv")


def test_the_demo_needs_no_sound_package(machine):
    machine.make("demo")
    assert machine.calls == ["make-venv .venv --editable .", "talkstick models fetch", "demo .venv/bin"]


def test_the_tests_get_a_microphone_and_a_browser_and_run_without_the_hub(machine):
    machine.given("no-hub")
    said = machine.make("test", "CORPUS=/corpus")
    assert {"libportaudio2", "pulseaudio", "systemd"} <= set(said.split())
    assert "installing Debian packages: chromium" in said
    assert machine.called("make-venv") == ["make-venv .venv --editable .[dev,train,whisper]"]
    # Installed, they would be started.
    assert machine.called("unpack-packages") == ["unpack-packages .venv/building mosquitto prometheus"]
    assert machine.calls[-1] == "corpus=/corpus voice="
