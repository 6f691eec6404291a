"""A real file system that can be filled to the last block."""

import subprocess
from contextlib import contextmanager, suppress

import pytest


@contextmanager
def small_disk(folder, megabytes=8):
    """Mounts it on `folder`. Call what it yields to fill it; unlink what that returns to make room again."""
    folder.mkdir(parents=True, exist_ok=True)
    mount = ["mount", "--types", "tmpfs", "--options", f"size={megabytes}m", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small disk takes root")

    def fill():
        with suppress(OSError), (folder / "ballast").open("ab", buffering=0) as ballast:
            while True:
                ballast.write(bytes(2**16))
        return folder / "ballast"

    try:
        yield fill
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
