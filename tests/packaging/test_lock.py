"""The lock file and the project's declarations agree."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PROJECT = Path(__file__).parents[2]


def test_each_dependency_is_locked_at_a_version_that_it_allows():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    lines = (PROJECT / "requirements.lock").read_text().splitlines()
    pins = [Requirement(line.rstrip(" \\")) for line in lines if line[:1].isalnum()]
    for wanted in map(Requirement, project["dependencies"] + project["optional-dependencies"]["dev"]):
        versions = [
            next(iter(pin.specifier)).version for pin in pins if pin.name == canonicalize_name(wanted.name)
        ]
        assert versions, f"{wanted} is not locked; run `make lock`"
        assert all(version in wanted.specifier for version in versions), wanted


def test_the_protocol_alone_is_declared_as_in_the_product_which_never_asks_for_it():
    product, protocol = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        for folder in (PROJECT, PROJECT / "protocol")
    )
    assert (protocol["version"], protocol["requires-python"]) == (
        product["version"],
        product["requires-python"],
    )
    assert set(protocol["dependencies"]) < set(product["dependencies"])
    assert (PROJECT / "protocol/LICENSE").read_text() == (PROJECT / "LICENSE").read_text()
    assert "talkstick" not in str([product["dependencies"], product["optional-dependencies"]])
