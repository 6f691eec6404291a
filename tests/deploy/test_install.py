"""`make install` and `make uninstall`."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from talkstick import settings


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_the_user_unit_is_set_up_to_start_at_boot_with_nobody_logged_in(machine):
    said = machine.make("install")

    assert (machine.units / "talkstick.service").read_text().count(
        "ExecStart=%h/.local/bin/talkstick run"
    ) == 1
    assert (machine.home / ".local/bin/talkstick").resolve(strict=True).is_relative_to(machine.home)
    assert (machine.home / ".config/talkstick/config.toml").exists()
    steps = [
        "talkstick models fetch",
        "sudo -- usermod --append --groups audio room",
        "sudo -- loginctl enable-linger room",
        "systemctl --user daemon-reload",
        "systemctl --user enable --quiet talkstick.service",
        "systemctl --user restart talkstick.service",
        "systemctl --user restart talkstick.service",  # without the memory that compiling took
    ]
    assert [call for call in machine.calls if call in steps] == steps
    assert "reboot once" in said
    assert "DISPLAY_UNIT=yes" in said
    assert not machine.root.exists()


def test_only_missing_packages_are_installed_and_they_are_named(machine):
    machine.given("libasound2-plugins", "pulseaudio-utils")
    assert "installing Debian packages: libportaudio2\n" in machine.make("install")
    assert machine.called("apt-get")[-1].endswith("--no-remove libportaudio2")


@pytest.mark.parametrize("flags", [[], ["DISPLAY_UNIT=yes"], ["SYSTEM=yes", "DISPLAY_UNIT=yes"]])
def test_a_plain_second_install_upgrades_what_is_there_and_changes_nothing_else(machine, flags):
    machine.make("install", *flags)
    restarts = [call for call in machine.called("systemctl") if "restart" in call]
    (config,) = (path for path in machine.files() if path.name == "config.toml")
    config.write_text('room = "Attic"\n')
    before = machine.files()

    machine.make("install")

    assert machine.files() == before
    assert machine.called("make-venv")
    assert [call for call in machine.called("systemctl") if "restart" in call] == restarts
    assert not machine.called("apt-get", "useradd", "usermod")


@pytest.mark.parametrize("flags", [[], ["SYSTEM=yes"]])
def test_uninstall_leaves_exactly_the_users_data_and_can_be_repeated(machine, flags):
    machine.make("install", "DISPLAY_UNIT=yes", *flags)
    data = machine.root / "var/lib/talkstick" if flags else machine.home
    people = write(data / ".local/share/talkstick/people.sqlite3", "voices")
    kept = {path: text for path, text in machine.files().items() if path.name in (people.name, "config.toml")}
    runtime = machine.root / ("run" if flags else "run/user/1000")
    write(runtime / "talkstick/records/records.sqlite3", "names")

    machine.make("uninstall")

    assert len(kept) == 2
    assert machine.files() == kept
    stopped = [call.split()[-1] for call in machine.called("systemctl") if "disable --quiet --now" in call]
    assert stopped == ["talkstick-display.service", "talkstick.service"]
    assert "nothing is installed" in machine.make("uninstall")
    assert machine.files() == kept


def test_uninstall_keeps_a_command_that_came_from_elsewhere(machine):
    machine.make("install")
    command = machine.home / ".local/bin/talkstick"
    command.unlink()
    write(command, "from pipx")
    machine.make("uninstall")
    assert command.read_text() == "from pipx"


def test_the_system_unit_gets_an_account_and_a_group_that_reaches_the_socket(machine):
    machine.given("root")
    machine.make("install", "SYSTEM=yes", SUDO_USER="room")

    assert machine.system_unit.exists()
    assert (machine.root / "var/lib/talkstick").stat().st_mode & 0o777 == 0o700
    configured = settings.load(machine.root / "etc/talkstick/config.toml")
    assert configured.control_socket == Path("/run/talkstick/control.sock")
    assert configured.control_group == "talkstick"
    assert machine.called("useradd")[0].startswith("useradd --system --user-group")
    assert machine.called("usermod") == ["usermod --append --groups talkstick room"]
    (fetch,) = machine.called("runuser")
    assert fetch.startswith("runuser -u talkstick") and fetch.endswith("models fetch")
    assert "systemctl restart talkstick.service" in machine.calls
    assert not machine.called("sudo", "loginctl")
    assert not any(machine.home.iterdir())


@pytest.mark.parametrize("flag", ["SYSTEM=no", "SYSTEM=yes"])
def test_a_proxy_a_mirror_and_their_certificate_reach_every_download(machine, flag):
    network = {
        "https_proxy": "http://127.0.0.1:3128",
        "UV_DEFAULT_INDEX": "/mirror",
        "SSL_CERT_FILE": "/ca.pem",
    }
    machine.make("install", flag, **network)

    for program in ("apt-get", "make-venv", "talkstick"):
        environment = (machine.folder / f"facts/environment-of-{program}").read_text().splitlines()
        assert {f"{name}={value}" for name, value in network.items()} <= set(environment)


def test_the_display_unit_beside_a_system_daemon_runs_the_systems_command(machine):
    machine.make("install", "SYSTEM=yes", "DISPLAY_UNIT=yes")
    unit = (machine.units / "talkstick-display.service").read_text()
    assert f"ExecStart={machine.root}/usr/local/bin/talkstick display" in unit
    assert "loginctl enable-linger room" in machine.calls


@pytest.mark.parametrize("flags", [[], ["SYSTEM=yes"]])
def test_without_the_hub_the_service_starts_all_the_same(machine, flags):
    machine.given("no-hub")
    assert machine.make("install", *flags).count("the hub cannot") == 1
    assert machine.calls[-1].endswith("restart talkstick.service")


def test_a_failed_upgrade_leaves_the_service_running(machine):
    machine.make("install")
    machine.given("no-index")
    machine.make("install", succeeds=False)
    assert machine.called("systemctl") == ["systemctl show --property=Version"]


def test_a_service_that_does_not_start_fails_the_install(machine):
    machine.given("start-fails")
    assert "talkstick.service did not start" in machine.make("install", succeeds=False)


@pytest.mark.parametrize(
    ("fact", "env", "cause"),
    [("no-systemd", {}, "systemd is not running"), ("root", {"SUDO_USER": "room"}, "without sudo")],
)
def test_an_install_that_cannot_work_is_refused_before_it_changes_anything(machine, fact, env, cause):
    machine.given(fact)
    assert cause in machine.make("install", succeeds=False, **env)
    assert not machine.files()
    assert not machine.called("apt-get", "usermod")


def test_the_system_unit_is_not_installed_beside_the_user_unit(machine):
    machine.make("install")
    assert "make uninstall" in machine.make("install", "SYSTEM=yes", succeeds=False)
    assert not machine.system_unit.exists()


def test_without_root_or_sudo_it_names_the_command_to_run(machine):
    (machine.folder / "bin/sudo").unlink()
    assert "run this as root, then try again: apt-get update" in machine.make("install", succeeds=False)


@pytest.mark.parametrize("daemon", [None, [], ["SYSTEM=yes"]])
def test_the_bridge_is_installed_with_or_without_a_daemon_and_keeps_its_private_settings(machine, daemon):
    if daemon is not None:
        machine.make("install", *daemon)
    machine.make("install-bridge")
    unit, arguments = (
        machine.units / "talkstick-bridge.service",
        machine.home / ".config/talkstick/bridge.env",
    )
    command = re.search(r"ExecStart=(.*) bridge", unit.read_text())[1].replace("%h", str(machine.home))
    assert Path(command).exists()
    assert any(path.name == "talkstick.service" for path in machine.files()) == (daemon is not None)
    assert arguments.stat().st_mode & 0o777 == 0o600

    arguments.write_text("ARGUMENTS=--names\n")
    machine.make("install-bridge" if daemon is None else "install")
    assert "systemctl --user restart talkstick-bridge.service" in machine.calls
    machine.make("uninstall")
    assert (unit.exists(), arguments.read_text()) == (False, "ARGUMENTS=--names\n")


def test_a_python_without_venv_gets_the_package_of_its_own_version(machine):
    shutil.copy(Path(__file__).parents[2] / "deploy/make-venv", machine.project / "deploy")
    for module in ("ensurepip", "venv"):
        write(machine.folder / f"hidden/{module}.py", "raise ImportError")
    machine.make("run", f"PYTHON={sys.executable}", PYTHONPATH=machine.folder / "hidden", succeeds=False)
    assert machine.called("apt-get")[-1].endswith(f" python3.{sys.version_info.minor}-venv")


def test_a_python_that_the_lock_has_no_wheels_for_is_refused_by_name(machine):
    shutil.copy(Path(__file__).parents[2] / "deploy/make-venv", machine.project / "deploy")
    write(machine.folder / "newer/sitecustomize.py", "import sys; sys.version_info = (3, 15, 0)")
    said = machine.make(
        "run", f"PYTHON={sys.executable}", PYTHONPATH=machine.folder / "newer", succeeds=False
    )
    assert "Python 3.11 to 3.14 is needed" in said
    assert not (machine.project / ".venv").exists()


def test_whisper_is_installed_when_asked_for_and_an_upgrade_keeps_it(machine):
    machine.make("install")
    assert "[whisper]" not in machine.called("make-venv")[0]
    machine.make("install", "WHISPER=yes")
    assert machine.called("make-venv")[0].endswith("[whisper]")
    write(machine.home / ".local/lib/talkstick/lib/python3.11/site-packages/faster_whisper/__init__.py", "")
    machine.make("install")
    assert machine.called("make-venv")[0].endswith("[whisper]")
