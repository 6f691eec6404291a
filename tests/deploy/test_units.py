"""The units and the example configuration, checked without a running systemd."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from talkstick import settings

DEPLOY = Path(__file__).parents[2] / "deploy"
SYSTEM_UNIT = DEPLOY / "system/talkstick.service"
USER_UNIT = DEPLOY / "user/talkstick.service"


def name(unit):
    return str(unit.relative_to(DEPLOY))


def verify(unit, text, folder):
    """`verify` wants each command to exist, so the program is laid out below `folder`."""
    for command in (".local/bin/talkstick", "opt/talkstick/bin/talkstick"):
        (folder / command).parent.mkdir(parents=True)
        (folder / command).symlink_to(shutil.which("true"))
    copy = folder / unit.name
    copy.write_text(text.replace("=/opt/", f"={folder}/opt/"))
    scope = "--system" if unit == SYSTEM_UNIT else "--user"
    return subprocess.run(
        ["systemd-analyze", scope, "verify", "--recursive-errors=no", copy],
        env={"PATH": os.environ["PATH"], "HOME": folder, "XDG_RUNTIME_DIR": folder},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("unit", sorted(DEPLOY.rglob("*.service")), ids=name)
def test_systemd_accepts_the_unit(unit, tmp_path):
    result = verify(unit, unit.read_text(), tmp_path)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("unit", [USER_UNIT, SYSTEM_UNIT], ids=name)
def test_that_check_would_catch_a_misspelt_key(unit, tmp_path):
    result = verify(unit, unit.read_text().replace("WatchdogSec", "WatchdogSecs"), tmp_path)
    assert result.returncode != 0
    assert "WatchdogSecs" in result.stderr


def test_the_system_unit_is_exposed_by_2_5_or_less():
    command = ["systemd-analyze", "security", "--offline=true", "--threshold=25", SYSTEM_UNIT]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("unit", [USER_UNIT, SYSTEM_UNIT], ids=name)
def test_the_daemon_is_supervised_and_dumps_no_core(unit):
    lines = set(unit.read_text().splitlines())
    assert {"Type=notify", "Restart=always", "StartLimitIntervalSec=0", "LimitCORE=0"} <= lines
    assert any(line.startswith("WatchdogSec=") for line in lines)
    # Each of these would lower the exposure, and leave the daemon deaf or dead.
    assert not any(line.startswith(("PrivateDevices=", "MemoryDenyWriteExecute=")) for line in lines)


def test_the_system_unit_sets_only_variables_that_the_daemon_reads():
    keys = {key.lower() for key in re.findall(r"TALKSTICK_(\w+)=", SYSTEM_UNIT.read_text())}
    assert keys - set(settings.Settings.model_fields) == {"config"}


def test_the_example_configuration_sets_nothing_and_each_line_can_be_switched_on(home, monkeypatch):
    monkeypatch.setattr(os, "environ", {"XDG_RUNTIME_DIR": str(home.folder)})
    example = DEPLOY / "config.toml"
    assert settings.load(example) == settings.load(home.config)

    home.config.write_text(re.sub(r"^#(?=\w)", "", example.read_text(), flags=re.MULTILINE))
    defaults = settings.load(example).model_dump()
    changed = {key for key, value in settings.load(home.config) if value != defaults[key]}
    # The other lines show their defaults.
    assert changed == {"room", "device", "max_speakers", "control_socket", "control_group"}


def test_the_system_unit_loads_the_sound_module_before_it_looks_for_the_devices():
    for key in ("Wants", "After"):
        assert re.search(f"^{key}=.*modprobe@snd.service", SYSTEM_UNIT.read_text(), re.MULTILINE)


@pytest.mark.parametrize("unit", [USER_UNIT, SYSTEM_UNIT], ids=name)
def test_systemd_does_not_clear_the_runtime_folder_and_its_records_at_a_stop(unit):
    text = unit.read_text()
    assert "\nRuntimeDirectory=" not in text or "\nRuntimeDirectoryPreserve=yes\n" in text
