"""Runs the Python examples of a page of the docs."""

import re
import subprocess
import sys
from pathlib import Path

from tests.support.daemon import Home

DOCS = Path(__file__).parents[2] / "docs"


def run_examples(home: Home, page: str, *, words: bool, before: str = "") -> str:
    """Those that need the recogniser, or all the others, as one program in `home`. Gives what it printed."""
    examples = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    chosen = [each for each in examples if ("captions=True" in each) == words]
    assert chosen
    program = home.folder / "examples.py"
    program.write_text("\n".join([before, *chosen]))
    done = subprocess.run(
        [sys.executable, program], env=home.env, cwd=home.folder, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout
