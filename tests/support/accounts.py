"""Real other accounts, for tests that run as root."""

import os
import pwd
import subprocess
import sys

import pytest

STRANGER = pwd.getpwnam("nobody")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another account")


def python_as(uid, program, *arguments, imports="", **options):
    """Python under `uid`, with its output in a pipe. It imports first: our files may be closed to it."""
    gid = next((user.pw_gid for user in pwd.getpwall() if user.pw_uid == uid), uid)
    become = f"import encodings.idna, os, sys; os.setgroups([]); os.setgid({gid}); os.setuid({uid})"
    command = [sys.executable, "-c", f"{imports}\n{become}\n{program}", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)
